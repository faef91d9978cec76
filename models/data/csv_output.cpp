#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>

#include "weft/graph/ir/cancel.hpp"
#include "weft/models/data/cells.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/readers/csv.hpp"

namespace weft {
namespace {

std::string in_quotes(const std::string& text) { return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"'; }

/// Quotes keep a reader from seeing a delimiter or a comment in it. On a line of its own, a space could be a delimiter,
/// and nothing would be no row.
std::string as_cell(std::string text, bool is_alone) {
  const auto is_syntax = [](unsigned char c) { return c == ',' || c == ';' || c == '|' || c == '"' || c < ' '; };
  text = guarded(std::move(text));
  const bool needs_quotes = std::ranges::any_of(text, is_syntax) ||
                            (text.starts_with('#') && !means_missing(text) && !is_spreadsheet_error(text)) ||
                            (is_alone && (text.empty() || text.find(' ') != std::string::npos));
  return needs_quotes ? in_quotes(text) : text;
}

/// Such as 007, or more digits than a double holds.
bool is_code(std::string_view cell) {
  return (cell.starts_with('0') || cell.size() > 15) && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::string to_csv_line(const std::vector<std::string>& cells) {
  const bool would_pass_for_data = std::ranges::all_of(cells, is_number);
  std::string out;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) out += ',';
    out += would_pass_for_data ? in_quotes(cell) : as_cell(cell, false);
  }
  return out;
}

std::string to_csv(const Table& table) {
  std::vector<bool> is_text;
  for (const auto& column : table.columns_) is_text.push_back(column->is_text());
  const std::size_t width = is_text.size();

  std::string out = to_csv_line(table.names()) + '\n';
  for (std::size_t row = 0; row < table.rows(); ++row) {
    throw_if_cancelled();
    for (std::size_t n = 0; n < width; ++n) {
      const Table::Column& column = *table.columns_[n];
      const double number = column.numbers_[row];
      const std::string_view cell = column.text_.cells.empty() ? std::string_view() : column.text_.cells[row];
      if (std::isnan(number) && cell.empty()) {
        out += as_cell({}, width == 1);
      } else if (column.is_verbatim_ && parse_number(cell) == number) {
        out += cell;
      } else if (std::isnan(number) || is_text[n] || is_code(cell)) {
        out += as_cell(column.label(row), width == 1);
      } else {
        std::array<char, 32> digits{};
        out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
      }
      out += n + 1 == width ? '\n' : ',';
    }
  }
  return out;
}

}  // namespace weft
