#include <array>
#include <charconv>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>

#include "weft/models/data/csv.hpp"
#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

void append_text(std::string& out, std::string text) {
  if (text.find_first_of("=+-@\t") == 0 && std::isnan(parse_number(text))) text.insert(0, "'");
  const bool needs_quotes = text.find_first_of(",;\"\t\n") != std::string::npos;
  out += needs_quotes ? '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"' : text;
}

}  // namespace

std::string to_csv_line(const std::vector<std::string>& cells) {
  std::string out;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) out += ',';
    append_text(out, cell);
  }
  return out;
}

std::string to_csv(const Table& table) {
  std::string out = to_csv_line(table.names()) + '\n';
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const auto& column : table.columns_) {
      if (column->cells_.empty() || !std::isnan(column->numbers_[row])) {
        std::array<char, 32> digits{};
        out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), column->numbers_[row]).ptr);
      } else if (!column->cells_[row].empty()) {
        append_text(out, column->label(row));
      }
      out += column == table.columns_.back() ? '\n' : ',';
    }
  }
  return out;
}

}  // namespace weft
