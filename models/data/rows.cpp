#include "weft/models/data/rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include <fmt/core.h>

#include "weft/graph/random.hpp"

namespace weft {
namespace {

/// Each row's turn to be set aside, from 0 up to `turns`. The rows of a record share theirs, unless it is the only one.
struct Draw {
  Draw(const Rows& rows, std::uint64_t seed) : turns(rows.records.size() > 1 ? rows.records.size() : rows.rows.size()) {
    std::vector<std::size_t> order(turns);
    std::iota(order.rbegin(), order.rend(), 0);
    if (rows.records.size() != 1) Random(seed).fork("held out").shuffle(std::span(order));
    for (std::size_t n = 0; n < turns; ++n) {
      turn.insert(turn.end(), rows.records.size() > 1 ? rows.records[n] : 1, order[n]);
    }
  }

  std::size_t turns;
  std::vector<std::size_t> turn;
};

/// An empty row between two records is only layout.
void refuse_gaps(const Table& table, const Sequence& sequence) {
  const Table::Column* record =
      table.has(sequence.column) && !sequence.column.empty() ? &table.column(sequence.column) : nullptr;
  for (const std::size_t row : table.remarks().gaps) {
    if (row == 0 || row >= table.rows() || (record != nullptr && record->label(row) != record->label(row - 1)))
      continue;
    throw Error("an empty row comes before this step of a sequence", table.column(table.expand({"*"})[0]).place(row),
                "fill in the lost step, or label the parts as records; if no step is lost, give --close-gaps");
  }
}

}  // namespace

Rows Rows::all(const Table& table, const Sequence& sequence) {
  if (table.rows() == 0) throw Error(table.origin() + " has no rows");
  Rows result{std::vector<std::size_t>(table.rows())};
  std::iota(result.rows.begin(), result.rows.end(), 0);
  if (sequence.declared) refuse_gaps(table, sequence);
  if (sequence.column.empty()) {
    if (sequence.declared) result.records = {table.rows()};
    return result;
  }
  if (!table.has(sequence.column)) {
    throw Error(fmt::format("{} has no column '{}', which labels the records", table.origin(), sequence.column), {},
                "add it; for a single record, any one value will do");
  }
  return result.gathered_by(table.column(sequence.column));
}

Rows Rows::complete_in(const Table& table, const std::vector<std::string>& columns) const {
  Rows result = *this;
  for (const std::string& name : columns) {
    std::erase_if(result.rows, [&column = table.column(name)](std::size_t row) { return column.is_missing(row); });
  }
  if (result.rows.empty()) throw Error(fmt::format("every row of {} lacks a value that it needs", table.origin()));
  return result;
}

Rows Rows::gathered_by(const Table::Column& column) const {
  std::vector<std::vector<std::size_t>> parts;
  std::unordered_map<std::string, std::size_t> position;
  for (const std::size_t row : rows) {
    const auto [entry, is_new] = position.try_emplace(column.label(row), parts.size());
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

std::pair<Rows, Rows> Rows::split(double amount, std::uint64_t seed, const char* purpose) const {
  const Draw draw(*this, seed);
  const double fraction = amount < 1 ? amount : amount / static_cast<double>(rows.size());
  const double held = std::max(1.0, std::round(fraction * static_cast<double>(draw.turns)));
  if (!(amount > 0) || amount == 1 || held >= static_cast<double>(draw.turns)) {
    throw Error(fmt::format("{} = {} does not leave rows both to train on and to hold out", purpose, amount));
  }
  std::pair<Rows, Rows> parts;
  const std::vector<std::size_t> step = steps();
  for (std::size_t n = 0; n < rows.size(); ++n) {
    Rows& part = static_cast<double>(draw.turn[n]) < held ? parts.second : parts.first;
    part.rows.push_back(rows[n]);
    if (records.empty()) continue;
    if (step[n] == 0 || part.records.empty()) part.records.push_back(0);
    ++part.records.back();
  }
  return parts;
}

std::vector<double> Rows::folds(std::size_t count, std::uint64_t seed) const {
  const Draw draw(*this, seed);
  if (count < 2 || count > draw.turns)
    throw Error(fmt::format("folds must be from 2 to {}, not {}", draw.turns, count));
  std::vector<double> result;
  for (const std::size_t turn : draw.turn) {
    const std::size_t fold = turn * count / draw.turns;
    result.push_back(static_cast<double>(fold));
  }
  if (records.size() == 1) std::fill_n(result.begin(), std::min<std::size_t>(50, rows.size() / count / 2), -1);
  return result;
}

}  // namespace weft
