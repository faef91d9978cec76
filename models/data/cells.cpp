#include "weft/models/data/cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "weft/models/data/labels.hpp"
#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_symbol_of_unit(std::string_view cell) {
  constexpr std::array symbols{"m", "g", "s", "A", "K", "N", "J", "W", "V", "l", "L", "Pa", "Hz", "Nm", "mol", "bar"};
  const auto is_symbol = [&](std::string_view text) { return std::ranges::count(symbols, text) != 0; };
  return is_symbol(cell) || (cell.find_first_of("numchkMG") == 0 && is_symbol(cell.substr(1)));
}

bool is_name_of_unit(std::string_view cell) {
  constexpr std::array names{"second", "sec",   "minute", "min", "hour", "day", "volt", "ampere", "amp", "watt", "ohm",
                             "degree", "deg c", "degc",   "deg", "rad",  "rpm", "ppm",  "psi",    "dB",  "dBm",  "dBV"};
  if (cell.ends_with('s')) cell.remove_suffix(1);
  return std::ranges::any_of(names,
                             [&](const char* name) { return boost::iequals(cell, name, std::locale::classic()); });
}

bool begins_formula(std::string_view text) {
  const auto* first = std::ranges::find_if(text, [](char c) { return c != '\''; });
  return first != text.end() && std::ranges::count(std::string_view("=+-@\t\r"), *first) != 0;
}

}  // namespace

bool has_digit(std::string_view cell) { return std::ranges::any_of(cell, is_digit); }

bool is_spreadsheet_error(std::string_view cell) {
  return cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?') || cell == not_calculated);
}

bool is_date(std::string_view cell) {
  constexpr std::array months{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"};
  std::size_t runs = 0;
  for (std::size_t n = 0; n < cell.size(); ++n) runs += is_digit(cell[n]) && (n == 0 || !is_digit(cell[n - 1])) ? 1 : 0;
  if (runs < 2) return false;
  if (cell.find_first_not_of("0123456789-/.,:+ TZAPM") == std::string_view::npos)
    return cell.find(':') != std::string_view::npos || (runs > 2 && cell.find(',') == std::string_view::npos);
  return std::ranges::any_of(months,
                             [&](const char* month) { return boost::icontains(cell, month, std::locale::classic()); });
}

bool is_unit(std::string_view cell) {
  if (cell.starts_with('[')) return true;
  if (cell.starts_with('(')) return !is_number(cell.substr(1, cell.size() - 2));
  constexpr std::array signs{"%", "°", "µ", "μ", "Ω"};
  const auto begins_it = [&](const char* sign) { return cell.starts_with(sign); };
  if (std::ranges::any_of(signs, begins_it)) return cell.size() <= 4;
  if (const std::size_t slash = cell.find('/'); slash != std::string_view::npos)
    return is_symbol_of_unit(cell.substr(0, slash)) || is_unit(cell.substr(cell.rfind('/') + 1));
  return is_symbol_of_unit(cell) || is_name_of_unit(cell);
}

std::string_view unit_of(std::string_view cell) {
  constexpr std::string_view numeric = "0123456789.,+- ";
  if (!has_digit(cell)) return {};
  const std::size_t first = cell.find_first_not_of(numeric);
  if (first != 0) return cell.substr(std::min(first, cell.size()));
  const std::string_view sign = cell.substr(0, cell.find_first_of(numeric));
  const bool is_money = sign == "$" || sign == "€" || sign == "£" || sign == "¥";
  return is_money ? sign : std::string_view();
}

std::string guarded(std::string text) {
  if (begins_formula(text) && !std::isfinite(parse_number(text))) text.insert(0, "'");
  return text;
}

std::string_view unguarded(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && begins_formula(cell) ? 1 : 0);
}

std::string text_of_cell(std::string_view cell) {
  std::string text = with_plain_spaces(cell);
  if (text.find('"') != std::string::npos) boost::replace_all(text, "\"\"", "\"");
  return text;
}

}  // namespace weft
