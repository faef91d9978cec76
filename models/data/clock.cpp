#include "weft/models/data/clock.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"
#include "weft/models/data/dates.hpp"
#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;
using Positions = std::vector<std::size_t>;

/// From one row that has a time to the next that has.
struct Interval {
  std::size_t end;  // the position of the latter
  double duration;
  double rows;
};

std::vector<Interval> intervals_of(std::span<const std::size_t> rows, const Numbers& times) {
  std::vector<Interval> intervals;
  std::optional<std::size_t> last;
  for (std::size_t n = 0; n < rows.size(); ++n) {
    if (std::isnan(times[rows[n]])) continue;
    if (last) intervals.push_back({n, times[rows[n]] - times[rows[*last]], static_cast<double>(n - *last)});
    last = n;
  }
  return intervals;
}

/// The shares of some intervals in which time goes forward and back.
struct Direction {
  explicit Direction(const std::vector<Interval>& intervals) {
    for (const Interval& interval : intervals) {
      if (interval.duration != 0) (interval.duration > 0 ? forward : back) += 1 / static_cast<double>(intervals.size());
    }
  }
  double forward = 0;
  double back = 0;
};

/// How time moves where no step is lost.
struct Pace {
  explicit Pace(const std::vector<Interval>& intervals) {
    Numbers moves;
    for (const auto& [end, duration, rows] : intervals) {
      if (duration != 0) moves.push_back(std::abs(duration) / rows);
    }
    if (moves.empty()) return;
    const auto middle = moves.begin() + (std::ssize(moves) - 1) / 2;
    std::ranges::nth_element(moves, middle);
    tick = *middle;

    double duration = 0;
    double rows = 0;
    for (const Interval& interval : intervals) {
      if (std::abs(interval.duration) > (interval.rows + 0.5) * tick) continue;
      duration += std::abs(interval.duration);
      rows += interval.rows;
    }
    step = duration / rows;
    const auto is_off = [&](double move) {
      return move < 0.4 * tick || std::abs(std::remainder(move / tick, 1)) > 0.4;
    };
    is_even = static_cast<double>(std::ranges::count_if(moves, is_off)) <= 0.15 * static_cast<double>(moves.size());
  }

  [[nodiscard]] double lost_in(const Interval& interval) const {
    const bool is_gap = step > 0 && interval.duration > (interval.rows - 1) * step + 1.5 * tick;
    return is_gap ? std::round(interval.duration / step) - interval.rows : 0;
  }

  double tick = 0;  // the usual move of the clock; several steps, if it is coarser than they are
  double step = 0;
  bool is_even = true;
};

/// Rows between which time does not go back.
struct Run {
  Positions rows;
  std::vector<Interval> intervals;
};

/// Returns whether the rows were out of order.
bool put_in_order(Positions& rows, const Numbers& times) {
  const Direction direction(intervals_of(rows, times));
  const bool is_shuffled = std::min(direction.forward, direction.back) > 0.25 && rows.size() > 8 &&
                           std::ranges::none_of(rows, [&](std::size_t row) { return std::isnan(times[row]); });
  if (is_shuffled) {
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return times[row]; });
  } else if (direction.back > direction.forward) {
    std::ranges::reverse(rows);
  }
  return is_shuffled || direction.back > direction.forward;
}

void add_runs(std::span<const std::size_t> rows, const Numbers& times, std::vector<Run>& runs) {
  std::size_t first = 0;
  const auto add = [&](std::size_t end) {
    const std::span own = rows.subspan(first, end - first);
    runs.push_back({{own.begin(), own.end()}, intervals_of(own, times)});
    first = end;
  };
  for (const Interval& interval : intervals_of(rows, times)) {
    if (interval.duration < 0) add(interval.end);
  }
  add(rows.size());
}

class Timeline {
 public:
  Timeline(const Rows& records, const Table& table, const Sequence& sequence)
      : table_(table), sequence_(sequence), column_(table.column(sequence.time)) {
    const Numbers times = times_in(column_);
    bool was_reordered = false;
    for (const std::span<const std::size_t> record : records.each_record()) {
      Positions rows(record.begin(), record.end());
      was_reordered = put_in_order(rows, times) || was_reordered;
      add_runs(rows, times, runs_);
    }
    if (was_reordered) note("the rows are out of order, and are taken from the earliest on");
    if (const std::size_t restarts = runs_.size() - records.records.size(); restarts > 0)
      note(fmt::format("time jumps back {}, which begins a new record", times_text(restarts)));
  }

  Rows rows() && {
    const Pace usual(
        std::ranges::max_element(runs_, {}, [](const Run& run) { return run.intervals.size(); })->intervals);
    result_.step = sequence_.step > 0 ? sequence_.step : usual.step;
    for (const Run& run : runs_) {
      // So few intervals could all be gaps.
      const Pace pace = run.intervals.size() < 3 ? usual : Pace(run.intervals);
      if (run.intervals.size() >= 3) require_even(pace, run);
      add(run, pace);
    }
    if (gaps_ > 0) {
      note(fmt::format(
          "a step or so is lost {}; the inputs are held across such a gap, and the rows just after it are not scored",
          times_text(gaps_)));
    }
    if (pauses_ > 0) note(fmt::format("several steps are lost {}, which begins a new record", times_text(pauses_)));
    return std::move(result_);
  }

 private:
  static std::string times_text(std::size_t count) { return count == 1 ? "once" : fmt::format("{} times", count); }

  void note(const std::string& text) {
    result_.notes.push_back(fmt::format("by column '{}', {}", column_.name(), text));
  }

  void require_even(const Pace& pace, const Run& run) const {
    const Place place = column_.place(run.rows[1]);
    if (!pace.is_even) {
      throw Error(fmt::format("the steps of column '{}' are uneven, and a model of a sequence takes equal ones",
                              column_.name()),
                  place, "resample the data; or if that is no clock, give `time` none, or time = false under [data]");
    }
    const double allowed = 0.03 + 0.5 / static_cast<double>(run.intervals.size());
    if (pace.step == 0 || result_.step == 0 || std::abs(pace.step / result_.step - 1) <= allowed) return;
    const char* unit = column_.is_dated() ? " s" : "";
    throw Error(
        fmt::format("column '{}' of {} goes in steps of {}{} here, but {} {}{}", column_.name(), table_.origin(),
                    brief(pace.step), unit, sequence_.step > 0 ? "the model's step is" : "elsewhere in steps of",
                    brief(result_.step), unit),
        place, "resample the data to one step");
  }

  /// A short gap is bridged by the row before it, and the state is a little wrong until it has had time to settle.
  /// After a longer one nothing is known of the state.
  void add(const Run& run, const Pace& pace) {
    constexpr double longest_bridge = 3;
    constexpr std::size_t longest_settling = 50;
    std::vector<Interval> gaps;
    std::ranges::copy_if(run.intervals, std::back_inserter(gaps),
                         [&](const Interval& i) { return pace.lost_in(i) > 0; });

    for (std::size_t n = 0; n <= gaps.size(); ++n) {
      const std::size_t first = n == 0 ? 0 : gaps[n - 1].end;
      const std::size_t end = n == gaps.size() ? run.rows.size() : gaps[n].end;
      const double lost = n == 0 ? 0 : pace.lost_in(gaps[n - 1]);
      const bool is_bridged = lost > 0 && lost <= longest_bridge;
      if (n > 0) ++(is_bridged ? gaps_ : pauses_);
      if (!is_bridged) result_.records.push_back(0);
      for (std::size_t step = 0; is_bridged && step < static_cast<std::size_t>(lost); ++step)
        result_.append(run.rows[first - 1], false);
      const std::size_t settled = first + (is_bridged ? std::min(longest_settling, (end - first) / 3) : 0);
      for (std::size_t at = first; at < end; ++at) result_.append(run.rows[at], at >= settled);
    }
  }

  const Table& table_;
  const Sequence& sequence_;
  const Table::Column& column_;
  std::vector<Run> runs_;
  Rows result_;
  std::size_t gaps_ = 0;
  std::size_t pauses_ = 0;
};

}  // namespace

bool is_named_as_time(const std::string& name) {
  static const std::set<std::string> words{"time",    "timestamp", "datetime", "date",    "elapsed",
                                           "seconds", "sec",       "secs",     "minutes", "hours",
                                           "days",    "zeit",      "temps",    "tiempo",  "unixtime"};
  static const std::set<std::string> units{"s", "ms", "us", "µs", "μs", "ns", "min", "h", "hr", "d"};
  const std::vector<std::string> own = words_in(name);
  // A capital T is a temperature, and so is t_in.
  if (name.starts_with('t') && own[0] == "t" && (own.size() == 1 ? name == "t" : units.contains(own[1]))) return true;
  return std::ranges::any_of(own, [](const std::string& word) { return words.contains(word); });
}

std::string find_clock(const Table& table, const Sequence& sequence, const std::vector<std::string>& candidates) {
  constexpr std::size_t fewest_in_a_log = 30;
  constexpr double fewest_ticks = 10;
  const Rows records = Rows::labelled(table, sequence.column);
  std::string best;
  std::pair best_claim(false, 0.0);
  for (const std::string& name : candidates) {
    const Table::Column& column = table.column(name);
    const bool is_dated = column.is_dated();
    const bool is_named = is_named_as_time(name);
    if (!is_dated && !sequence.declared && (!is_named || table.rows() < fewest_in_a_log)) continue;

    const Numbers times = times_in(column);
    std::vector<Interval> intervals;
    for (const std::span<const std::size_t> record : records.each_record())
      std::ranges::copy(intervals_of(record, times), std::back_inserter(intervals));
    if (2 * intervals.size() < table.rows() - records.records.size()) continue;
    const auto [forward, back] = Direction(intervals);
    const double one_way = 0.98 - 1 / static_cast<double>(intervals.size());
    const bool seldom_turns = std::min(forward, back) <= 0.1 * std::max(forward, back);
    // A clock that is coarser than the steps still ticks often and evenly, which a setting such as a dwell time does
    // not.
    const double moves = (forward + back) * static_cast<double>(intervals.size());
    const bool is_even = Pace(intervals).is_even;
    const bool ticks = forward + back > 0.5 || (moves >= fewest_ticks && is_even);
    // Otherwise a column that falls, or has a unit after its name, is a ramp.
    const bool is_clock = is_dated || (!is_named           ? forward >= one_way && is_even && words_in(name).size() <= 1
                                       : sequence.declared ? seldom_turns && ticks
                                                           : std::max(forward, back) >= one_way);
    // Of a date and a time of day, the steps of a sequence need the finer, and stretches of a table the longer.
    const double span = std::accumulate(times.begin(), times.end(), -HUGE_VAL, fmax) -
                        std::accumulate(times.begin(), times.end(), HUGE_VAL, fmin);
    const std::pair claim =
        sequence.declared ? std::pair(is_dated || is_named, std::max(forward, back)) : std::pair(is_dated, span);
    if (is_clock && claim.second > 0 && claim > best_claim) std::tie(best, best_claim) = std::pair(name, claim);
  }
  return best;
}

Rows along_time(const Rows& records, const Table& table, const Sequence& sequence) {
  return Timeline(records, table, sequence).rows();
}

}  // namespace weft
