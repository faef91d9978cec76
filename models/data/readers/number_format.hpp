#pragma once

// Private to data/. A workbook stores a date or a time as a count of days, and only its format tells it from a number.

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

enum class Shown : std::uint8_t { number, date, date_and_time, time, duration };

/// By a format's code, such as "dd/mm/yyyy".
Shown shown_by(std::string_view code);
/// By the number of a format that is built into spreadsheets.
Shown shown_by(unsigned id);

/// As ISO 8601 has it, to the millisecond. What a format hides is kept, such as the time of a date.
std::string days_as_text(double days, Shown shown, bool counts_from_1904);

}  // namespace weft
