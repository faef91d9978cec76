#include "weft/models/workflows/invert/holding_out.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/core.h>

#include "weft/graph/ir/random.hpp"
#include "weft/models/data/rows.hpp"

namespace weft {
namespace {

std::string value_at(const Table::Column& column, std::size_t row) {
  return column.has_number(row) ? fmt::format("{}", column.number(row) + 0.0) : column.label(row);  // -0 is 0
}

std::set<std::string> values_at(const Table::Column& column, const std::vector<std::size_t>& rows) {
  std::set<std::string> values;
  for (const std::size_t row : rows) values.insert(value_at(column, row));
  return values;
}

}  // namespace

std::size_t rows_to_hold_out(std::size_t rows) {
  return std::max(std::clamp<std::size_t>(rows / 8, 3, 30), std::min<std::size_t>(rows / 16, 500));
}

std::pair<Table, Table> hold_out(const Table& table, const Kinship& kinship, std::size_t count, std::uint64_t seed) {
  constexpr std::size_t fewest_designs = 6;
  constexpr std::size_t few_values = 4;
  const Rows every = Rows::all(table, {}).in_units(table, kinship);
  if (const std::size_t different = every.unit_count(); different < fewest_designs)
    throw Error(fmt::format("an inverse needs at least {} different designs, not {}", fewest_designs, different));
  auto [kept, held] = every.split(static_cast<double>(count), Random(seed).fork("test").bits());

  for (const std::string& name : kinship.related) {
    const Table::Column& column = table.column(name);
    if (!column.is_text() && values_at(column, every.rows).size() > few_values) continue;
    const std::set<std::string> seen = values_at(column, kept.rows);
    const auto is_seen = [&](std::size_t row) { return seen.contains(value_at(column, row)); };
    std::ranges::remove_copy_if(held.rows, std::back_inserter(kept.rows), is_seen);
    std::erase_if(held.rows, std::not_fn(is_seen));
  }
  if (held.rows.empty()) throw Error("there are too few designs with each label to hold any out");
  std::ranges::sort(kept.rows);
  return {table.only(kept.rows), table.only(held.rows)};
}

}  // namespace weft
