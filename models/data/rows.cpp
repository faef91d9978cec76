#include "weft/models/data/rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "weft/models/data/clock.hpp"
#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

/// An empty row between two records is only layout.
void refuse_gaps(const Table& table, const Sequence& sequence) {
  const Table::Column* record =
      table.has(sequence.column) && !sequence.column.empty() ? &table.column(sequence.column) : nullptr;
  for (const std::size_t row : table.remarks().gaps) {
    if (row == 0 || row >= table.rows() || (record != nullptr && record->label(row) != record->label(row - 1)))
      continue;
    throw Error("an empty row comes before this step of a sequence", table.column(table.expand({"*"})[0]).place(row),
                "fill in the lost step, or label the parts as records; if no step is lost, give `close_gaps`");
  }
}

}  // namespace

Rows Rows::all(const Table& table, const Sequence& sequence) {
  if (table.rows() == 0) throw Error(table.origin() + " has no rows");
  Rows result = labelled(table, sequence.column);
  if (!sequence.declared) return {std::move(result.rows)};

  if (!sequence.time.empty() && table.has(sequence.time)) {
    result = along_time(result, table, sequence);
    if (std::ranges::count(result.unscored, true) == 0) result.unscored.clear();
  } else {
    refuse_gaps(table, sequence);
    if (sequence.step > 0) {
      result.notes.push_back(fmt::format("there is no column '{}', so the rows are taken to be the model's steps of {}",
                                         sequence.time, brief(sequence.step)));
    }
  }
  // Records that the user has labelled are held out whole. Those that a clock has cut may be of any length.
  result.is_chronological = sequence.column.empty() || result.records.size() == 1;
  for (std::size_t record = 0; record < result.records.size() && !result.is_chronological; ++record)
    result.units.insert(result.units.end(), result.records[record], record);
  return result;
}

Rows Rows::labelled(const Table& table, const std::string& column) {
  if (column.empty()) {
    Rows result{std::vector<std::size_t>(table.rows()), {table.rows()}};
    std::iota(result.rows.begin(), result.rows.end(), 0);
    return result;
  }
  if (!table.has(column)) {
    throw Error(fmt::format("{} has no column '{}', which labels the records", table.origin(), column), {},
                "add it; for a single record, any one value will do");
  }
  const Table::Column& labels = table.column(column);
  std::vector<std::vector<std::size_t>> parts;
  std::unordered_map<std::string, std::size_t> position;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto [entry, is_new] = position.try_emplace(labels.label(row), parts.size());
    if (is_new) parts.emplace_back();
    parts[entry->second].push_back(row);
  }
  Rows result;
  for (const std::vector<std::size_t>& part : parts) {
    result.rows.insert(result.rows.end(), part.begin(), part.end());
    result.records.push_back(part.size());
  }
  return result;
}

Rows Rows::complete_in(const Table& table, const std::vector<std::string>& columns) const {
  Rows result = *this;
  for (const std::string& name : columns) {
    std::erase_if(result.rows, [&column = table.column(name)](std::size_t row) { return column.is_missing(row); });
  }
  if (result.rows.empty()) throw Error(fmt::format("every row of {} lacks a value that it needs", table.origin()));
  return result;
}

std::vector<std::string> notes_on_incomplete_rows(const Table& table, const std::vector<std::string>& columns) {
  const std::size_t count = table.rows() - Rows::all(table, {}).complete_in(table, columns).rows.size();
  if (count == 0) return {};
  return {count == 1 ? "1 row lacks a value, and is left out"
                     : fmt::format("{} rows lack a value, and are left out", count)};
}

void Rows::append(std::size_t row, bool is_scored) {
  rows.push_back(row);
  unscored.push_back(!is_scored);
  ++records.back();
}

std::vector<std::span<const std::size_t>> Rows::each_record() const {
  std::vector<std::span<const std::size_t>> parts;
  std::size_t first = 0;
  for (const std::size_t length : records)
    parts.push_back(std::span(rows).subspan(std::exchange(first, first + length), length));
  return parts;
}

std::vector<std::size_t> Rows::distinct() const {
  std::vector<std::size_t> result;
  std::ranges::unique_copy(rows, std::back_inserter(result));
  return result;
}

std::vector<std::size_t> Rows::steps() const {
  std::vector<std::size_t> result(rows.size());
  auto first = result.begin();
  for (const std::size_t length : records) {
    const auto last = first + static_cast<std::ptrdiff_t>(length);
    std::iota(first, last, 0);
    first = last;
  }
  return result;
}

}  // namespace weft
