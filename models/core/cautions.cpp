#include "weft/models/core/cautions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft {
namespace {

using Positions = std::vector<std::size_t>;

std::optional<Error> fault_in(const Feature& feature, const Table& table, std::size_t row) {
  try {
    std::ignore = Group{.features = {feature}}.read(table, std::array{row});
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

Caution examine(const Feature& feature, const Table& table) {
  const Table::Column& column = table.column(feature.name);
  Caution caution{feature.name};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (feature.labels.empty() && column.has_number(row)) {
      if (column.number(row) < feature.least || column.number(row) > feature.greatest) caution.outside.push_back(row);
    } else if (column.is_missing(row) && feature.fills_missing) {
      caution.filled += table.is_empty(row) ? 0 : 1;
    } else if (feature.labels.empty() || !column.has_label(row) || !feature.find(column, row)) {
      caution.unreadable.push_back(row);
    }
  }
  if (caution.unreadable.empty()) return caution;
  // An empty cell needs the least explaining.
  caution.faulty_row =
      std::ranges::min(caution.unreadable, {}, [&](std::size_t row) { return column.is_missing(row); });
  caution.fault = fault_in(feature, table, caution.faulty_row);
  return caution;
}

/// A row with nothing in it is no case to predict, even for a model that could fill in all of it.
std::vector<bool> empty_rows(const Table& table) {
  std::vector<bool> empty(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) empty[row] = table.is_empty(row);
  return empty;
}

/// The steps of a sequence in a table whose rows may lack the label of their record, or be mere layout.
Rows steps_in(const Table& table, const Sequence& sequence, const std::vector<bool>& empty) {
  const bool has_clock = !sequence.time.empty() && table.has(sequence.time);
  const Table::Column* record =
      !sequence.column.empty() && table.has(sequence.column) ? &table.column(sequence.column) : nullptr;
  Positions kept;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!(has_clock && empty[row]) && (record == nullptr || record->has_label(row))) kept.push_back(row);
  }
  if (kept.size() == table.rows()) return Rows::all(table, sequence);
  Rows rows = Rows::all(table.only(kept), sequence);
  for (std::size_t& row : rows.rows) row = kept[row];
  return rows;
}

}  // namespace

std::vector<Caution> cautions(const Model& model, const Table& table) {
  const Table marked = table.with_missing(model.markers);
  std::vector<Caution> result;
  for (const Value& input : dependencies(model.outputs(), Kind::input)) {
    if (is_measurement(input)) continue;
    for (const Feature& feature : model.group_of(input).features) {
      Caution caution = examine(feature, marked);
      if (caution.filled > 0 || !caution.outside.empty() || caution.fault) result.push_back(std::move(caution));
    }
  }
  return result;
}

std::string listed_rows(Positions rows) {
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  std::vector<std::string> numbers;
  for (const std::size_t row : rows) numbers.push_back(std::to_string(row + 1));
  return (rows.size() == 1 ? "row " : "rows ") + listed(numbers);
}

std::vector<std::string> notes_on(const std::vector<Caution>& cautions) {
  std::vector<std::string> notes;
  std::vector<std::string> lacking;
  std::vector<std::string> beyond;
  std::size_t filled = 0;
  Positions outside;
  Positions unreadable;
  std::vector<std::string> faults;
  for (const Caution& caution : cautions) {
    if (caution.filled > 0) lacking.push_back(caution.column);
    if (!caution.outside.empty()) beyond.push_back(caution.column);
    if (caution.fault) faults.push_back(fmt::format("{} (row {})", caution.fault->message(), caution.faulty_row + 1));
    filled += caution.filled;
    outside.insert(outside.end(), caution.outside.begin(), caution.outside.end());
    unreadable.insert(unreadable.end(), caution.unreadable.begin(), caution.unreadable.end());
  }
  faults.erase(std::ranges::unique(faults).begin(), faults.end());
  if (!faults.empty())
    notes.push_back(fmt::format("{} cannot be predicted: {}", listed_rows(unreadable), listed(faults, 3)));
  if (filled > 0)
    notes.push_back(fmt::format("{} {} values, which are filled in as in training",
                                columns_that(lacking, "lacks", "lack"), filled));
  if (!beyond.empty())
    notes.push_back(
        fmt::format("{} outside the training range in {}", columns_that(beyond, "is", "are"), listed_rows(outside)));
  return notes;
}

Rows readable_rows(const Model& model, const Table& table) {
  const std::vector<bool> empty = empty_rows(table);
  std::vector<bool> unreadable = empty;
  std::optional<Error> fault;
  for (const Caution& caution : cautions(model, table)) {
    for (const std::size_t row : caution.unreadable) unreadable[row] = true;
    if (!fault || caution.unreadable.size() == table.rows()) fault = caution.fault;
  }

  const bool is_dynamic = depends_on_time(model.outputs());
  Rows all_rows = is_dynamic ? steps_in(table, model.sequence, empty) : Rows::all(table, {});
  if (!is_dynamic) std::erase_if(all_rows.rows, [&](std::size_t row) { return unreadable[row]; });
  Rows result{.rows = is_dynamic ? Positions() : std::move(all_rows.rows), .notes = all_rows.notes};
  for (const std::span<const std::size_t> record : all_rows.each_record()) {
    const auto first = std::ranges::find_if(record, [&](std::size_t row) { return !unreadable[row]; });
    if (first != record.end()) result.records.push_back(0);
    for (const std::size_t row : std::span(first, record.end()))
      result.append(unreadable[row] ? result.rows.back() : row, !unreadable[row]);
  }
  if (result.rows.empty()) throw fault.value_or(Error(table.origin() + " has only empty rows"));
  return result;
}

}  // namespace weft
