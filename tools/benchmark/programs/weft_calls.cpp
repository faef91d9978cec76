// Times one call of Weft's C++ API, and prints the result as JSON.

#include <map>
#include <memory>
#include <stdexcept>

#include <fmt/core.h>

#include "timing.hpp"
#include "weft/weft.hpp"

namespace benchmark {
namespace {

/// `size` is how much was really done, for the caller to check.
void report(double seconds, std::size_t size) { fmt::print("{{\"seconds\": {}, \"size\": {}}}\n", seconds, size); }

/// The named columns, a row after another.
std::vector<double> by_rows(const weft::Table& table, const std::vector<std::string>& columns) {
  std::vector<double> numbers;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::string& column : columns) numbers.push_back(table.column(column).number(row));
  }
  return numbers;
}

double mean_squared_error(const std::vector<double>& a, const std::vector<double>& b) {
  double total = 0;
  for (std::size_t n = 0; n < a.size(); ++n) total += (a[n] - b[n]) * (a[n] - b[n]);
  return total / static_cast<double>(a.size());
}

std::size_t count_weights(const weft::Model& model) {
  std::size_t count = 0;
  for (const std::string& name : model.graph.weights()) count += model.graph.variable(name).values.size();
  return count;
}

/// The loss of a residual net that is as deep as it takes to have this many nodes.
weft::Value deep_loss(std::size_t nodes) {
  constexpr std::size_t width = 4;
  weft::Graph graph;
  const weft::Value input = graph.input("input", width);
  weft::Value hidden = input;
  while (graph.size() < nodes) hidden = hidden + weft::tanh(weft::dense(hidden, width));
  return weft::mse(hidden, input);
}

void stream(const Arguments& operands) {
  const weft::Model model = weft::load(operands[0]);
  const weft::Table table = weft::read_table(operands[1]);
  const std::size_t passes = std::stoul(operands[2]);
  std::unique_ptr<weft::Predictor> predictor;
  const double compile_seconds = seconds_of([&] { predictor = std::make_unique<weft::Predictor>(model); });

  const std::size_t rows = table.rows();
  const std::size_t input_width = predictor->inputs().size();
  const std::size_t output_width = predictor->outputs().size();
  const std::vector<double> inputs = by_rows(table, predictor->inputs());
  std::vector<double> outputs(rows * output_width);
  const double seconds = seconds_of([&] {
    for (std::size_t pass = 0; pass < passes; ++pass) {
      predictor->reset();
      for (std::size_t row = 0; row < rows; ++row) {
        predictor->step({&inputs[row * input_width], input_width}, {&outputs[row * output_width], output_width});
      }
    }
  });
  fmt::print("{{\"seconds\": {}, \"loss\": {}, \"compile_seconds\": {}}}\n", seconds,
             mean_squared_error(outputs, by_rows(table, predictor->outputs())), compile_seconds);
}

void read(const Arguments& operands) {
  weft::Table table;
  const double seconds = seconds_of([&] { table = weft::read_table(operands[0]); });
  report(seconds, table.rows());
}

void predict(const Arguments& operands) {
  const weft::Model model = weft::load(operands[0]);
  const weft::Table table = weft::read_table(operands[1]);
  weft::Table predictions;
  const double seconds = seconds_of([&] { predictions = weft::predict(model, table); });
  report(seconds, predictions.rows());
}

void score(const Arguments& operands) {
  const weft::Model model = weft::load(operands[0]);
  const weft::Table table = weft::read_table(operands[1]);
  std::vector<weft::Scores> scores;
  const double seconds = seconds_of([&] { scores = weft::score(model, table); });
  report(seconds, scores.at(0).rows);
}

void save(const Arguments& operands) {
  const weft::Model model = weft::load(operands[0]);
  const double seconds = seconds_of([&] { weft::save(model, operands[1]); });
  report(seconds, count_weights(weft::load(operands[1])));
}

void load(const Arguments& operands) {
  weft::Model model;
  const double seconds = seconds_of([&] { model = weft::load(operands[0]); });
  report(seconds, count_weights(model));
}

void build(const Arguments& operands) {
  weft::Value loss;
  const double seconds = seconds_of([&] { loss = deep_loss(std::stoul(operands[0])); });
  report(seconds, loss.graph().size());
}

void differentiate(const Arguments& operands) {
  const weft::Value loss = deep_loss(std::stoul(operands[0]));
  const std::size_t forward_nodes = loss.graph().size();
  const double seconds = seconds_of([&] { weft::differentiate(loss); });
  report(seconds, loss.graph().size() - forward_nodes);
}

struct Call {
  void (*run)(const Arguments&);
  std::vector<const char*> operands;
};

void run(const Arguments& arguments) {
  const std::map<std::string, Call> calls{
      {"stream", {stream, {"MODEL.weft", "DATA", "PASSES"}}},
      {"read", {read, {"DATA"}}},
      {"predict", {predict, {"MODEL.weft", "DATA"}}},
      {"score", {score, {"MODEL.weft", "DATA"}}},
      {"save", {save, {"MODEL.weft", "COPY.weft"}}},
      {"load", {load, {"MODEL.weft"}}},
      {"build", {build, {"NODES"}}},
      {"differentiate", {differentiate, {"NODES"}}},
  };
  std::string usage = "usage:";
  for (const auto& [name, call] : calls) {
    if (arguments.size() == 1 + call.operands.size() && arguments[0] == name) {
      return call.run({arguments.begin() + 1, arguments.end()});
    }
    usage += "\n  weft_calls " + name;
    for (const char* operand : call.operands) usage += fmt::format(" {}", operand);
  }
  throw std::invalid_argument(usage);
}

}  // namespace
}  // namespace benchmark

int main(int argc, char** argv) { return benchmark::run_main(benchmark::run, argc, argv); }
