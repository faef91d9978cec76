#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace weft::reporting {

using Numbers = std::vector<double>;

/// Stands for a number that is not there. Charts leave it out.
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// The least and greatest of some numbers, less those that are missing or too large to do arithmetic on.
struct Extent {
  static bool admits(double x) { return std::abs(x) < 1e150; }

  Extent() = default;
  explicit Extent(std::span<const double> numbers) { cover(numbers); }
  void cover(std::span<const double> numbers);

  [[nodiscard]] bool empty() const { return least > greatest; }
  [[nodiscard]] double span() const { return empty() ? 0 : greatest - least; }

  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
};

struct Axis {
  std::string title;
  /// It is logarithmic if its greatest value is more than this many times its least, and both are positive.
  double log_beyond = std::numeric_limits<double>::infinity();
  /// Whether ticks fall on whole numbers only.
  bool counts = false;
  /// For categories: the names of the positions 0, 1 and so on.
  std::vector<std::string> labels;
  /// What it covers besides the chart's own data, so that charts can share a range.
  Extent extent;
};

struct Tick {
  double pixel;
  std::string label;
};

/// An axis laid along the pixels from `first` to `last`. Those of a vertical axis run backwards.
class Ruler {
 public:
  Ruler(Axis axis, double first, double last);

  /// NaN for a value that cannot be drawn.
  [[nodiscard]] double pixel(double value) const;
  /// At round values, and as many as have room for their labels.
  [[nodiscard]] std::vector<Tick> ticks() const;

 private:
  [[nodiscard]] double position(double value) const { return is_log_ ? std::log10(value) : value; }
  [[nodiscard]] std::vector<Tick> linear_ticks(double most) const;
  [[nodiscard]] std::vector<Tick> log_ticks(double most) const;
  [[nodiscard]] std::vector<Tick> category_ticks(double most) const;

  Axis axis_;
  double first_;
  double last_;
  bool is_log_;
  double low_ = 0;  // the positions of the two ends
  double high_ = 1;
};

}  // namespace weft::reporting
