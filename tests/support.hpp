#pragma once

#include <array>
#include <cmath>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "weft/graph/ir/random.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/models/data/readers/read.hpp"
#include "weft_features.hpp"

namespace weft::test {

using Numbers = std::vector<double>;

inline constexpr ExecutorOptions interpreted{.backend = Backend::interpreter};
inline constexpr std::array both_executors{interpreted, ExecutorOptions{}};
inline constexpr GraphOptions float64{.precision = Precision::float64};

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }

Numbers random_numbers(Random& random, std::size_t count, double low = -1, double high = 1);

/// The largest |a - b| / max(1, |b|). Equal infinities and two NaN agree; other sizes, or one NaN, are infinitely far.
double difference(const Numbers& a, const Numbers& b);

/// How far `gradient` is from central differences of `loss`, summed over rows, in the weight `name`.
double finite_difference_error(const Value& loss, const Value& gradient, const std::string& name,
                               const Data& data = {});

/// Checks that both executors give `expected`.
void check_value(const Value& value, const Data& data, const Numbers& expected, double tolerance = 0);

/// What `action` throws; empty if it does not.
std::string error_of(const std::function<void()>& action);

/// A folder that lasts as long as the object.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& bytes) const;  // NOLINT(*-nodiscard)

 private:
  std::filesystem::path path_;
};

/// Whether a program of this name is on the path.
bool has_program(const std::string& name);

std::filesystem::path example(const std::string& name);

/// A file under tests/cases.
inline std::filesystem::path test_case(const std::string& name) { return example("../../tests/cases/" + name); }

inline Table rows_of(const std::string& name) { return read_table(test_case("rows/" + name + ".csv")); }
/// What a file of these bytes reads as.
inline Table table_of(const std::string& bytes, const TableFormat& format = {}) {
  return read_table(Folder().write("data.csv", bytes), format);
}

/// A tolerance that is relative even for numbers far below 1.
inline doctest::Approx near(double expected, double relative) {
  return doctest::Approx(expected).epsilon(relative).scale(0);
}

}  // namespace weft::test

#define CHECK_CONTAINS(text, part)                                               \
  do {                                                                           \
    const auto searched = static_cast<std::string>(text);                        \
    CHECK_MESSAGE(searched.find(part) != std::string::npos, "in: " << searched); \
  } while (false)

#define CHECK_ERROR(expression, part) CHECK_CONTAINS(weft::test::error_of([&] { (void)(expression); }), part)
