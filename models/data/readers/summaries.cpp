#include "weft/models/data/readers/summaries.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/predicate.hpp>

namespace weft {
namespace {

/// Whether each number of `row` is the sum of its column above, as far as rounding shows. That needs no English label.
bool holds_sums(const std::vector<std::vector<double>>& numbers, std::size_t row) {
  constexpr std::size_t too_many_for_chance = 8;
  std::size_t sums = 0;
  for (const std::vector<double>& column : numbers) {
    if (std::isnan(column[row])) continue;
    double total = 0;
    double largest = 0;
    for (std::size_t above = 0; above < row; ++above) {
      total += std::isnan(column[above]) ? 0 : column[above];
      largest = std::fmax(largest, std::abs(column[above]));
    }
    if (!(std::abs(column[row] - total) <= 1e-3 * std::max(std::abs(total), largest))) return false;
    sums += std::abs(total) > 2 * largest ? 1 : 0;
  }
  return sums > 0 && row >= too_many_for_chance / sums;
}

}  // namespace

bool is_one_of(std::string_view cell, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) {
    return boost::iequals(cell.substr(0, cell.find(':')), word, std::locale::classic());
  });
}

std::size_t count_summaries(const std::vector<std::vector<std::string_view>>& cells,
                            const std::vector<std::vector<double>>& numbers) {
  const std::size_t rows = cells[0].size();
  std::size_t count = 0;
  for (std::size_t row = rows - 1; row > 0; --row) {
    const auto first = std::ranges::find_if(cells, [&](const auto& column) { return !column[row].empty(); });
    if (first == cells.end()) break;
    const std::string_view label = (*first)[row];
    const auto is_called = [&](std::initializer_list<const char*> words) {
      return is_one_of(label, words) && std::ranges::count(*first, label) == 1;
    };
    const bool begins_summary = count > 0 && count == rows - row - 1 && is_called({"min", "max"});
    if (is_called(
            {"total", "totals", "grand total", "sum", "mean", "average", "avg", "stdev", "std dev", "std. dev."}) ||
        begins_summary || holds_sums(numbers, row)) {
      count = rows - row;
    } else if (!is_called({"min", "max", "median", "count", "n", "sd", "std"})) {
      break;  // those words could also name cases, so they count only beside one of the others
    }
  }
  return count;
}

}  // namespace weft
