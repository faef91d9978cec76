#include "weft/models/data/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>
#include <limits>
#include <utility>

#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

constexpr double no_time = std::numeric_limits<double>::quiet_NaN();
constexpr double seconds_per_day = 86'400;

// The empty one is for times of day alone.
constexpr std::array date_formats{"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y",  "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y",
                                  "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", ""};
constexpr std::array time_formats{" %H:%M:%S", " %H.%M.%S", " %H:%M", ""};

double seconds_of(const std::string& cell, const char* date_format) {
  std::tm parts{.tm_mday = 1, .tm_year = 70};
  const char* rest = strptime(cell.c_str(), date_format, &parts);
  if (rest == nullptr) return no_time;
  const auto accepts = [&](const char* format) {
    std::tm trial = parts;
    const char* end = strptime(rest, format, &trial);
    if (end != nullptr) std::tie(rest, parts) = std::pair(end, trial);
    return end != nullptr;
  };

  accepts("T");
  std::ignore = std::ranges::any_of(time_formats, accepts);
  double fraction = 0;
  if (accepts(".") || accepts(",")) {
    const std::size_t digits = std::strspn(rest, "0123456789");
    fraction = parse_number("0." + std::string(std::exchange(rest, rest + digits), digits));
  }
  for (const auto& [suffix, hours] : {std::pair(" AM", 0), {" am", 0}, {" PM", 12}, {" pm", 12}}) {
    if (accepts(suffix)) parts.tm_hour = parts.tm_hour % 12 + hours;
  }
  std::ignore = accepts(" UTC") || accepts(" %z");
  if (*rest != '\0') return no_time;

  const std::chrono::sys_days date = std::chrono::year(1900 + parts.tm_year) / (parts.tm_mon + 1) / parts.tm_mday;
  return seconds_per_day * static_cast<double>(date.time_since_epoch().count()) + 3600.0 * parts.tm_hour +
         60.0 * parts.tm_min + parts.tm_sec - static_cast<double>(parts.tm_gmtoff) + fraction;
}

/// A column under one format of dates.
struct Dating {
  Dating(const Table::Column& column, const char* date_format, std::size_t rows) {
    double before = no_time;
    for (std::size_t row = 0; row < std::min(rows, column.size()); ++row) {
      double& time = times.emplace_back(column.is_missing(row) ? no_time : seconds_of(column.label(row), date_format));
      if (std::isnan(time)) {
        ++unread;
        continue;
      }
      if (*date_format == '\0' && !std::isnan(before))
        time += seconds_per_day * std::round((before - time) / seconds_per_day);
      squared_steps += std::fmax(0, std::pow(time - std::exchange(before, time), 2));
    }
  }

  /// With day and month the wrong way round, some cells are no dates, or the others jump about.
  [[nodiscard]] auto misfit() const { return std::pair(unread, squared_steps); }

  std::vector<double> times;
  std::size_t unread = 0;
  double squared_steps = 0;
};

}  // namespace

std::vector<double> times_in(const Table::Column& column) {
  std::vector<double> times(column.size(), no_time);
  if (!column.is_dated()) {
    for (std::size_t row = 0; row < times.size(); ++row)
      times[row] = column.has_number(row) ? column.number(row) : no_time;
    return times;
  }

  constexpr std::size_t sampled = 100;
  std::vector<Dating> datings;
  for (const char* format : date_formats) {
    const Dating sample(column, format, sampled);
    if (sample.unread < sample.times.size()) datings.emplace_back(column, format, column.size());
  }
  return datings.empty() ? times : std::ranges::min_element(datings, {}, &Dating::misfit)->times;
}

}  // namespace weft
