#include "weft/models/data/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "weft/models/data/labels.hpp"

namespace weft {
namespace {

constexpr std::string_view digits = "0123456789";

/// Whether `whole` is one to three digits, and then threes that each follow `mark`.
bool is_grouped(std::string_view whole, char mark) {
  whole.remove_prefix(whole.starts_with('-') || whole.starts_with('+') ? 1 : 0);
  if (whole.size() % 4 == 0 || whole[0] == '0') return false;
  for (std::size_t n = 0; n < whole.size(); ++n) {
    if ((whole.size() - n) % 4 == 0 ? whole[n] != mark : digits.find(whole[n]) == std::string_view::npos) return false;
  }
  return true;
}

/// Fortran writes 5.58D+01. Without a point or a sign, 5D1 is more likely a label.
void mend_exponent(std::string& text) {
  const std::size_t letter = text.find_first_of("Dd");
  if (letter != std::string::npos && text.find_first_of(".+-", 1) <= letter + 1) text[letter] = 'e';
}

}  // namespace

double parse_number(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  if (!cell.empty() && cell[0] > '9' && (cell[0] | 0x20) != 'i') return std::nan("");  // a word, and not "inf"
  double number = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  return error == std::errc() && end == cell.data() + cell.size() ? number : std::nan("");
}

double parse_number(std::string_view cell, char decimal) {
  const char other = decimal == '.' ? ',' : '.';
  // Words are told quickly, since a column may hold nothing else.
  const auto is_letter = [](char c) { return c > '9' && c <= 'z' && (c | 0x20) != 'e' && (c | 0x20) != 'd'; };
  if (std::ranges::any_of(cell, is_letter)) return parse_number(cell);
  std::string text(cell);
  if (std::ranges::any_of(text, [](char byte) { return (byte & 0x80) != 0; })) {
    text = with_plain_spaces(boost::replace_all_copy(text, "\u2212", "-"));
  }
  for (const char mark : {other, ' ', '\''}) {
    const std::size_t end = std::min(text.find(decimal), text.size());
    if (text.rfind(mark) < end && is_grouped(std::string_view(text).substr(0, end), mark)) std::erase(text, mark);
  }
  if (text.find(other) != std::string::npos) return std::nan("");
  std::ranges::replace(text, decimal, '.');
  mend_exponent(text);
  return parse_number(text);
}

bool is_number(std::string_view cell) {
  return !std::isnan(parse_number(cell, '.')) || !std::isnan(parse_number(cell, ','));
}

std::string brief(double number) {
  if (std::isnan(number)) return "-";
  return std::abs(number) >= 1e4 && std::abs(number) < 1e9 ? fmt::format("{:.0f}", number)
                                                           : fmt::format("{:.4g}", number);
}

void Marks::add(std::span<const std::string_view> cells) {
  constexpr std::size_t conclusive = 100;
  for (const std::string_view cell : cells) {
    if (cell.find_first_of(".,") == std::string_view::npos) continue;
    const bool fits_point = !std::isnan(parse_number(cell, '.'));
    const bool fits_comma = !std::isnan(parse_number(cell, ','));
    if (fits_point && fits_comma) {
      (cell.find(',') == std::string_view::npos ? doubtful_points : doubtful_commas) = true;
    } else if (fits_point || fits_comma) {
      if (++(fits_point ? points : commas) >= conclusive) return;
    }
  }
}

}  // namespace weft
