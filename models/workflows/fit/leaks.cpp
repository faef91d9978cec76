#include "weft/models/workflows/fit/leaks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "weft/graph/ir/names.hpp"
#include "weft/models/data/clock.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;
using Positions = std::vector<std::size_t>;

bool is_named_as_counter(const std::string& name) {
  static const std::set<std::string> counters{"id", "index", "idx", "row", "rownames", "no", "nr", "unnamed", "serial"};
  const std::vector<std::string> words = words_in(name);
  if (words.size() > 1 && words.back() == "index") return words[0] == "row";  // and not a refractive index
  return words.empty() ? name.find_first_of("0123456789") == std::string::npos : counters.contains(words.back());
}

/// The least-squares line through some points.
struct Line {
  Line(const Numbers& x, const Numbers& y) : centre_x(mean_of(x)), centre_y(mean_of(y)) {
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (std::size_t n = 0; n < x.size(); ++n) {
      xx += std::pow(x[n] - centre_x, 2);
      xy += (x[n] - centre_x) * (y[n] - centre_y);
      yy += std::pow(y[n] - centre_y, 2);
    }
    slope = xy / xx;
    correlation = std::abs(xy) / std::sqrt(xx) / std::sqrt(yy);
  }

  static double mean_of(const Numbers& x) { return std::reduce(x.begin(), x.end()) / static_cast<double>(x.size()); }

  double centre_x;
  double centre_y;
  double slope = 0;
  double correlation = 0;  // its size
};

Numbers ranks_of(const Numbers& x) {
  Numbers sorted = x;
  std::ranges::sort(sorted);
  Numbers ranks;
  for (const double value : x)
    ranks.push_back(static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin()));
  return ranks;
}

/// The worth of the last digit that `x` was written with, of at most seven, which is all that float32 keeps.
double last_digit_of(double x) {
  if (x == 0) return 0;
  const double first = std::pow(10, std::floor(std::log10(std::abs(x))));
  double digit = std::min(first, 1.0);
  while (digit > 2e-6 * first && std::abs(std::remainder(x / digit, 1)) > 1e-8) digit /= 10;
  return digit;
}

bool is_linear_to_rounding(const Numbers& x, const Numbers& y) {
  const Line line(x, y);
  if (!(line.correlation > 0.999)) return false;
  // Whole numbers are settings or counts, and so exact, unless they are so large that a program has rounded them.
  const auto [least, greatest] = std::ranges::minmax(x);
  const bool is_exact = greatest - least < 5000 && std::ranges::all_of(x, [](double n) { return n == std::floor(n); });
  Numbers roundings;
  for (std::size_t n = 0; n < x.size(); ++n)
    roundings.push_back((last_digit_of(y[n]) + (is_exact ? 0 : std::abs(line.slope) * last_digit_of(x[n]))) / 2);
  // The line is itself a little off.
  const double slack = Line::mean_of(roundings) / 2;
  for (std::size_t n = 0; n < x.size(); ++n) {
    if (std::abs(y[n] - line.centre_y - line.slope * (x[n] - line.centre_x)) > roundings[n] + slack) return false;
  }
  return true;
}

bool is_one_to_one(const Table::Column& a, const Table::Column& b, const Positions& rows) {
  std::map<std::string, std::string> forward;
  std::map<std::string, std::string> back;
  return std::ranges::all_of(rows, [&](std::size_t row) {
    return forward.emplace(a.label(row), b.label(row)).first->second == b.label(row) &&
           back.emplace(b.label(row), a.label(row)).first->second == a.label(row);
  });
}

}  // namespace

bool is_row_counter(const Table::Column& column) {
  constexpr std::size_t too_many_for_chance = 30;
  Numbers values;
  std::size_t steps_of_one = 0;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.is_missing(row)) continue;
    if (!column.has_number(row) || column.number(row) != std::floor(column.number(row))) return false;
    steps_of_one += !values.empty() && std::abs(column.number(row) - values.back()) == 1 ? 1 : 0;
    values.push_back(column.number(row));
  }
  if (values.size() < 2 || is_named_as_time(column.name())) return false;

  const bool counts = 10 * steps_of_one >= 9 * (values.size() - 1);
  std::ranges::sort(values);
  const bool are_different = std::ranges::adjacent_find(values) == values.end();
  // Shuffling a table, or dropping some of its rows, leaves its old numbers close together.
  const bool are_dense =
      values.size() >= too_many_for_chance && values.back() - values.front() < 2 * static_cast<double>(values.size());
  if (is_named_as_counter(column.name())) return are_different || counts;
  // A sweep goes in steps of one too, but begins anywhere, and may have a unit. A count begins near 0, or at 1001.
  const bool begins_a_count =
      std::abs(values.front()) <= 1 + static_cast<double>(values.size()) / 10 || std::fmod(values.front(), 100) == 1;
  const bool has_unit = column.name().find_first_of("([") != std::string::npos;
  return are_different && (counts || are_dense) && begins_a_count && !has_unit;
}

Likeness likeness_of(const Table::Column& input, const Table::Column& target, std::span<const std::size_t> rows) {
  constexpr std::size_t sampled = 2000;
  constexpr std::size_t fewest = 10;
  Positions both;
  for (std::size_t n = 0; n < rows.size(); n += 1 + rows.size() / sampled) {
    if (!input.is_missing(rows[n])) both.push_back(rows[n]);
  }
  if (both.size() < fewest) return Likeness::none;
  if (target.is_text()) return is_one_to_one(input, target, both) ? Likeness::copy : Likeness::none;
  if (input.is_text()) return Likeness::none;

  Numbers x;
  Numbers y;
  for (const std::size_t row : both) {
    x.push_back(input.number(row));
    y.push_back(target.number(row));
  }
  if (is_linear_to_rounding(x, y)) return Likeness::copy;
  return Line(ranks_of(x), ranks_of(y)).correlation > 0.9995 ? Likeness::close : Likeness::none;
}

}  // namespace weft
