// The part of Rows that chooses which to hold out.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include <fmt/core.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/random.hpp"
#include "weft/models/data/dates.hpp"
#include "weft/models/data/rows.hpp"

namespace weft {
namespace {

using Positions = std::vector<std::size_t>;
using Keys = std::vector<std::uint64_t>;

/// Each row's turn to be set aside, from 0 up to the number of units.
Positions turns_of(const Rows& rows, std::uint64_t seed) {
  Positions order(rows.unit_count());
  std::iota(order.rbegin(), order.rend(), 0);
  if (!rows.is_chronological) Random(seed).fork("held out").shuffle(std::span(order));
  Positions turns(rows.rows.size());
  for (std::size_t n = 0; n < turns.size(); ++n) turns[n] = order[rows.units.empty() ? n : rows.units[n]];
  return turns;
}

/// Numbers that differ by less than this are one setting, measured twice. With `dimensions` such columns, about one row
/// in a hundred comes as near to another by chance.
double resolution_of(const Table::Column& column, const Positions& rows, double dimensions) {
  const double bins = std::max(100.0, std::pow(100 * static_cast<double>(rows.size()), 1 / dimensions));
  std::vector<double> values;
  for (std::size_t n = 0; n < rows.size(); n += 1 + rows.size() / 2000) {
    if (column.has_number(rows[n])) values.push_back(column.number(rows[n]));
  }
  std::ranges::sort(values);
  return values.empty() ? 0 : (values[values.size() * 3 / 4] - values[values.size() / 4]) / bins;
}

/// Mixes each row's cell of `column` into its key.
void add_cells(const Table::Column& column, double resolution, const Positions& rows, Keys& keys) {
  for (std::size_t n = 0; n < rows.size(); ++n) {
    const Random key(keys[n]);
    if (column.has_number(rows[n])) {
      const double x = column.number(rows[n]);
      // The odd offset keeps round numbers away from the edges of the bins.
      keys[n] =
          key.fork(std::bit_cast<std::uint64_t>(resolution > 0 ? std::floor(x / resolution + 0.382) : x + 0)).bits();
    } else if (!column.is_missing(rows[n])) {
      keys[n] = key.fork(column.label(rows[n])).bits();
    }
  }
}

/// Numbers the different keys in the order in which `order` meets them.
Positions numbered(const Keys& keys, const Positions& order) {
  std::unordered_map<std::uint64_t, std::size_t> numbers(keys.size());
  Positions units(keys.size());
  for (const std::size_t n : order) {
    throw_if_cancelled();
    units[n] = numbers.try_emplace(keys[n], numbers.size()).first->second;
  }
  return units;
}

std::size_t count_units(const Positions& units) { return std::ranges::max(units) + 1; }

/// Two columns of numbers that keep their values over the same rows, and change together, describe specimens that were
/// each measured several times. Empty if there are none.
std::vector<std::string> specimen_columns(const Table& table, const std::vector<std::string>& inputs, Positions rows) {
  constexpr std::size_t fewest_specimens = 10;
  rows.resize(std::min<std::size_t>(rows.size(), 4000));
  const auto settings_of = [&](const std::vector<std::string>& names) {
    Keys keys(rows.size());
    for (const std::string& name : names) add_cells(table.column(name), 0, rows, keys);
    return std::unordered_set(keys.begin(), keys.end()).size();
  };
  std::vector<std::pair<std::size_t, std::string>> repeating;
  for (const std::string& name : inputs) {
    const std::size_t settings = table.column(name).is_text() ? 0 : settings_of({name});
    if (settings >= fewest_specimens && 2 * settings <= rows.size()) repeating.emplace_back(settings, name);
  }
  std::ranges::sort(repeating, std::greater());
  for (std::size_t n = 1; n < repeating.size(); ++n) {
    // A few specimens may share a value by chance.
    std::vector pair{repeating[n - 1].second, repeating[n].second};
    if (100 * settings_of(pair) <= 115 * repeating[n].first) return pair;
  }
  return {};
}

/// Rows that repeat one another are a unit. Where the inputs are labels alone, new rows will repeat them too. Where
/// they have only a few settings, or time keeps the rows apart, only copies of a whole row are taken for repeats.
Positions repeats_in(const Table& table, const Kinship& kinship, const Positions& rows, const Positions& order) {
  constexpr std::size_t fewest_settings = 10;
  const auto holds_numbers = [&](const std::string& name) { return !table.column(name).is_text(); };
  Keys each_alone(rows.size());
  std::iota(each_alone.begin(), each_alone.end(), 0);
  const auto dimensions = static_cast<double>(std::ranges::count_if(kinship.inputs, holds_numbers));
  if (dimensions == 0) return numbered(each_alone, order);

  Keys keys(rows.size());
  for (const std::string& name : kinship.inputs)
    add_cells(table.column(name), resolution_of(table.column(name), rows, dimensions), rows, keys);
  Positions units = numbered(keys, order);
  if (kinship.time.empty() && count_units(units) >= fewest_settings) return units;

  for (const std::string& name : kinship.targets) add_cells(table.column(name), 0, rows, keys);
  units = numbered(keys, order);
  const bool tells_copies = count_units(units) >= fewest_settings &&
                            (kinship.time.empty() || std::ranges::any_of(kinship.targets, holds_numbers));
  return tells_copies ? units : numbered(each_alone, order);
}

}  // namespace

Rows Rows::in_units(const Table& table, const Kinship& kinship) const {
  Rows result = *this;
  Positions order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  if (!kinship.time.empty()) {
    std::vector<double> times = times_in(table.column(kinship.time));
    // A row without a time goes with the one above it.
    for (std::size_t row = 0; row < times.size(); ++row) {
      if (std::isnan(times[row])) times[row] = row == 0 ? -HUGE_VAL : times[row - 1];
    }
    std::ranges::stable_sort(order, {}, [&](std::size_t n) { return times[rows[n]]; });
    result.is_chronological = true;
    result.notes.push_back(fmt::format("rows are held out in stretches of time, by column '{}'", kinship.time));
  }

  const std::vector<std::string> related =
      kinship.related.empty() && kinship.time.empty() ? specimen_columns(table, kinship.inputs, rows) : kinship.related;
  if (related != kinship.related)
    result.notes.push_back(
        fmt::format("rows that agree in {} are held out together, as one specimen", listed_names(related)));
  if (!related.empty()) {
    Keys keys(rows.size());
    for (const std::string& name : related) add_cells(table.column(name), 0, rows, keys);
    result.units = numbered(keys, order);
    return result;
  }
  result.units = repeats_in(table, kinship, rows, order);
  if (const std::size_t repeats = rows.size() - result.unit_count(); 20 * repeats > rows.size())
    result.notes.push_back(
        fmt::format("{} rows repeat the inputs of others, and are held out together with them", repeats));
  return result;
}

std::size_t Rows::unit_count() const { return units.empty() ? rows.size() : count_units(units); }

std::pair<Rows, Rows> Rows::split(double amount, std::uint64_t seed, const char* purpose) const {
  const auto count = static_cast<double>(unit_count());
  const double fraction = amount < 1 ? amount : amount / static_cast<double>(rows.size());
  const double held = std::max(1.0, std::round(fraction * count));
  if (!(amount > 0) || amount == 1 || held >= count) {
    throw SettingError(purpose,
                       fmt::format("{} = {} does not leave rows both to train on and to hold out", purpose, amount));
  }

  const Rows none{.is_chronological = is_chronological, .step = step, .notes = notes};
  std::pair<Rows, Rows> parts(none, none);
  const Positions turns = turns_of(*this, seed);
  const Positions step_of = steps();
  for (std::size_t n = 0; n < rows.size(); ++n) {
    Rows& part = static_cast<double>(turns[n]) < held ? parts.second : parts.first;
    part.rows.push_back(rows[n]);
    if (!unscored.empty()) part.unscored.push_back(unscored[n]);
    if (records.empty()) continue;
    if (step_of[n] == 0 || part.records.empty()) part.records.push_back(0);
    ++part.records.back();
  }
  return parts;
}

std::vector<double> Rows::folds(std::size_t count, std::uint64_t seed) const {
  const std::size_t most = unit_count();
  if (count < 2 || count > most)
    throw SettingError("folds", fmt::format("folds must be from 2 to {}, not {}", most, count));
  std::vector<double> result;
  for (const std::size_t turn : turns_of(*this, seed)) {
    const std::size_t fold = turn * count / most;
    result.push_back(static_cast<double>(fold));
  }
  if (is_chronological && !records.empty())
    std::fill_n(result.begin(), std::min<std::size_t>(50, rows.size() / count / 2), -1);
  return result;
}

}  // namespace weft
