#include "weft/models/data/wild_cells.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;

/// All nines, or the end of an integer's range: what programs write where they have no value.
bool is_sentinel(double x) {
  const double size = std::floor(std::abs(x));
  return (size >= (x < 0 ? 99 : 999) && std::pow(10, std::round(std::log10(size))) == size + 1) || size == 32'767 ||
         size == 32'768 || size == 65'535;
}

/// Whether `x` is absurd beside `others`, which are different values in ascending order.
bool is_absurd(double x, std::span<const double> others, bool only_codes) {
  constexpr double beyond_any_unit = 1e15;
  constexpr std::size_t enough_to_judge = 8;
  const double least = others.front();
  const double greatest = others.back();
  const double distance = std::max(x - greatest, least - x);
  if (std::abs(x) > beyond_any_unit * std::max({1.0, std::abs(least), std::abs(greatest)})) return true;
  if (others.size() < (is_sentinel(x) ? 3 : enough_to_judge)) return false;
  if (is_sentinel(x)) return distance > 3 * (greatest - least) && (x < 0 || least <= 0 || x / greatest > 5);
  if (only_codes || distance <= 50 * (greatest - least)) return false;

  // The largest of values that span decades is far from the next, but not by more decades than all others span.
  const auto same_sign = [&](double other) { return other * x > 0; };
  const auto first = std::ranges::find_if(others, same_sign);
  const auto count = std::ranges::count_if(others, same_sign);
  if (count == 0 || (least < 0 && greatest > 0)) return true;
  const auto [smallest, largest] = std::minmax({std::abs(*first), std::abs(first[count - 1])});
  return std::abs(std::log(std::abs(x) / largest)) > std::log(largest / smallest);
}

/// The least and the greatest of `values` that are not wild.
std::pair<double, double> sane_range(Numbers values, bool only_codes) {
  const std::size_t count = values.size();
  std::ranges::sort(values);
  Numbers different;
  std::ranges::unique_copy(values, std::back_inserter(different));

  // A few values at either end are suspects. They are cleared from the inside out, as long as each lies near the rest.
  const std::size_t suspects =
      std::min(std::max<std::size_t>(3, different.size() / 200), (different.size() - 1) / 4 + 1);
  std::size_t first = std::min(suspects, (different.size() - 1) / 2);
  std::size_t end = different.size() - first;
  const auto clears = [&](std::size_t n) {
    const bool is_common = 2 * std::ranges::equal_range(values, different[n]).size() > count;
    return (is_common && !is_sentinel(different[n])) ||
           !is_absurd(different[n], std::span(different).subspan(first, end - first), only_codes);
  };
  // The nearer suspect goes first, so that the other is judged beside all the values that there are.
  for (bool widened = true; widened;) {
    const bool has_low = first > 0;
    const bool has_high = end < different.size();
    const bool low_is_nearer =
        has_low && (!has_high || different[first] - different[first - 1] < different[end] - different[end - 1]);
    const bool low = has_low && clears(first - 1);
    const bool high = has_high && clears(end);
    if (low && (low_is_nearer || !high)) {
      --first;
    } else if (high) {
      ++end;
    }
    widened = low || high;
  }
  return {different[first], different[end - 1]};
}

}  // namespace

WildCells::WildCells(const Table& table, const std::vector<std::string>& columns, bool only_codes) {
  for (const std::string& name : columns) {
    const Table::Column& column = table.column(name);
    if (column.is_text()) continue;
    Numbers values;
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (column.has_number(row)) values.push_back(column.number(row));
    }
    if (values.empty()) continue;

    const auto [least, greatest] = sane_range(std::move(values), only_codes);
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (column.has_number(row) && (column.number(row) < least || column.number(row) > greatest)) rows.push_back(row);
    }
    if (!rows.empty()) found.push_back({column.name(), rows, column.number(rows[0])});
  }
}

Table WildCells::removed_from(Table table, const std::vector<std::string>& targets) const {
  for (const InColumn& wild : found) {
    table.replace(table.column(wild.name).without(wild.rows));
    if (wild.rows.size() > 1 + table.rows() / 20) continue;
    for (const std::string& target : targets) table.replace(table.column(target).without(wild.rows));
  }
  return table;
}

std::string WildCells::note() const {
  return description() +
         ", and is not trained on; if it is true, give `keep_outliers`, or outliers = \"keep\" under [data]";
}

std::string WildCells::description() const {
  std::vector<std::string> parts;
  for (const auto& [name, rows, value] : found) {
    parts.push_back(fmt::format("{:g} in row {} of column '{}'{}", value, rows[0] + 1, name,
                                rows.size() > 1 ? fmt::format(" (and {} more there)", rows.size() - 1) : ""));
  }
  return parts.empty() ? ""
                       : fmt::format("{} {} absurdly far from all other values", listed(parts, 5),
                                     parts.size() == 1 ? "lies" : "lie");
}

}  // namespace weft
