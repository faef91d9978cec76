#include "weft/models/data/readers/number_format.hpp"

#include <chrono>
#include <cmath>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

namespace weft {
namespace {

using namespace std::chrono;

/// The first section, without its literal text, colours and conditions. The [h] of elapsed time leaves its bracket.
std::string placeholders_of(std::string_view whole) {
  const std::string code = boost::to_lower_copy(std::string(whole), std::locale::classic());
  std::string kept;
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    if (code[at] == '"' || code[at] == '[') {
      const std::size_t close = std::min(code.find(code[at] == '"' ? '"' : ']', at + 1), code.size());
      if (code[at] == '[' && code.find_first_not_of("hms", at + 1) == close) kept += "[s";
      at = close;
    } else if (code[at] == '\\' || code[at] == '_' || code[at] == '*') {
      ++at;
    } else {
      kept += code[at];
    }
  }
  return kept;
}

std::string clock_of(milliseconds time) {
  const hh_mm_ss parts(time);
  std::string text = fmt::format("{}{:02}:{:02}:{:02}", parts.is_negative() ? "-" : "", parts.hours().count(),
                                 parts.minutes().count(), parts.seconds().count());
  return parts.subseconds() == 0ms ? text : fmt::format("{}.{:03}", text, parts.subseconds().count());
}

}  // namespace

Shown shown_by(std::string_view code) {
  const std::string kept = placeholders_of(code);
  const auto has = [&](const char* letters) { return kept.find_first_of(letters) != std::string::npos; };
  // Digits come first only in a number, whose unit may lack its quotes.
  if (kept.find_first_of("0#?") <= kept.find_first_of("ymdhs")) return Shown::number;
  if (has("[")) return Shown::duration;
  if (!has("hs")) return Shown::date;
  return has("yd") ? Shown::date_and_time : Shown::time;
}

Shown shown_by(unsigned id) {
  const auto within = [&](unsigned first, unsigned last) { return id >= first && id <= last; };
  if (id == 22) return Shown::date_and_time;
  if (id == 46) return Shown::duration;
  if (within(18, 21) || within(32, 33) || within(45, 47)) return Shown::time;
  return within(14, 17) || within(27, 36) || within(50, 58) ? Shown::date : Shown::number;
}

std::string days_as_text(double days, Shown shown, bool counts_from_1904) {
  constexpr double last_day = 2'958'466;  // of the year 9999
  if (!(std::abs(days) < last_day)) return "#DATE!";
  const auto elapsed = round<milliseconds>(duration<double, std::chrono::days::period>(days));
  // A time of day runs on past midnight, unless it is so large that it hides a date.
  if (shown == Shown::duration || (shown == Shown::time && days < 366)) return clock_of(elapsed);

  // Spreadsheets count a 29 February 1900, which there never was.
  const sys_days origin = counts_from_1904 ? 1904y / January / 1 : 1899y / December / (days < 60 ? 31 : 30);
  const sys_days day = floor<std::chrono::days>(origin + elapsed);
  const year_month_day date(day);
  const milliseconds time = origin + elapsed - day;
  const std::string text =
      fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
  return text + (shown == Shown::date && time == 0ms ? "" : ' ' + clock_of(time));
}

}  // namespace weft
