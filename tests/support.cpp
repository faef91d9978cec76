#include "support.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "weft/graph/ir/core_ops.hpp"

namespace weft::test {

Numbers random_numbers(Random& random, std::size_t count, double low, double high) {
  Numbers numbers(count);
  for (double& number : numbers) number = random.uniform(low, high);
  return numbers;
}

double difference(const Numbers& a, const Numbers& b) {
  constexpr double infinitely_far = std::numeric_limits<double>::infinity();
  if (a.size() != b.size()) return infinitely_far;
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    if (!std::isfinite(a[i] - b[i])) return infinitely_far;
    largest = std::max(largest, std::abs(a[i] - b[i]) / std::max(1.0, std::abs(b[i])));
  }
  return largest;
}

double finite_difference_error(const Value& loss, const Value& gradient, const std::string& name, const Data& data) {
  constexpr double step = 1e-5;
  Graph graph = loss.graph();
  const Value total = sum_over(loss, Axes::data);
  const Numbers original = graph.variable(name).values;
  const auto loss_at = [&](std::size_t element, double shift) {
    Numbers moved = original;
    moved[element] += shift;
    graph.assign(name, moved);
    return evaluate(total, data, interpreted)[0];
  };
  Numbers slopes;
  for (std::size_t i = 0; i < original.size(); ++i)
    slopes.push_back((loss_at(i, step) - loss_at(i, -step)) / (2 * step));
  graph.assign(name, original);
  return difference(evaluate(gradient, data, interpreted), slopes);
}

void check_value(const Value& value, const Data& data, const Numbers& expected, double tolerance) {
  for (const ExecutorOptions& executor : both_executors) {
    const Numbers found = evaluate(value, data, executor);
    CHECK_MESSAGE(difference(found, expected) <= tolerance,
                  "backend " << int(executor.backend) << " gives " << found.at(0) << " first");
  }
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

Folder::Folder() {
  std::string pattern = std::filesystem::temp_directory_path() / "weft-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Folder::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

bool has_program(const std::string& name) {
  const std::string command = "command -v " + name + " >/dev/null";
  return std::system(command.c_str()) == 0;  // NOLINT(cert-env33-c,concurrency-mt-unsafe)
}

std::filesystem::path example(const std::string& name) {
  return std::filesystem::path(WEFT_SOURCE_DIR) / "models" / "examples" / name;
}

}  // namespace weft::test
