#pragma once

// Private to data/. What the text of a single cell says of it.

#include <span>
#include <string>
#include <string_view>

namespace weft {

/// Stands for a workbook's formula that has no result.
inline constexpr std::string_view not_calculated = "#NOT-CALCULATED";

bool has_digit(std::string_view cell);
bool is_spreadsheet_error(std::string_view cell);
/// Three runs of digits, or two with a colon or a month's name: 2024-01-31, 18.00.00, 9:30 or 31 Jan 2024.
bool is_date(std::string_view cell);
/// Such as kPa, l/min, Volt or anything in square brackets.
bool is_unit(std::string_view cell);
/// The "%" of "5%", or the "$" of "$5"; empty if the cell has no number at either end.
std::string_view unit_of(std::string_view cell);

/// With a leading ' if a spreadsheet would run it as a formula, or if it would pass for such a text.
std::string guarded(std::string text);
/// Undoes `guarded`.
std::string_view unguarded(std::string_view cell);

/// The text of a cell whose quotes are doubled, as in CSV, with its spaces made plain.
std::string text_of_cell(std::string_view cell);

}  // namespace weft
