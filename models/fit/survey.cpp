#include "weft/models/fit/survey.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

namespace weft {
namespace {

using Positions = std::vector<std::size_t>;

std::vector<double> scaled_values(const Feature& feature, const Table::Column& column, const Positions& rows) {
  std::vector<double> values;
  for (const std::size_t row : rows) values.push_back(feature.scaled(column.number(row)));
  return values;
}

/// Of values that are standardised.
double skewness(const std::vector<double>& values) {
  double total = 0;
  for (const double value : values) total += value * value * value;
  return total / static_cast<double>(values.size());
}

std::size_t count_labels(const Table::Column& column, const Positions& rows) {
  std::set<std::string> labels;
  for (const std::size_t row : rows) labels.insert(column.label(row));
  return labels.size();
}

/// Why a model could not learn from a column; empty if it can.
std::string flaw_of(const Table::Column& column, const Positions& present, std::size_t rows) {
  if (2 * present.size() < rows && present.size() < 10) return "is all but empty";
  if (column.is_dated()) return "holds dates or times";
  if (column.is_text()) {
    if (2 * present.size() < rows) return "holds occasional remarks";
    const std::size_t labels = count_labels(column, present);
    if (labels > std::min(Group::most_labels(column.size()), present.size() / 2))
      return "has too many different labels";
    return labels == 1 ? "is constant" : "";
  }
  const auto differs = [&](std::size_t row) { return column.number(row) != column.number(present[0]); };
  return std::ranges::any_of(present, differs) ? "" : "is constant";
}

void add_input(Survey& survey, const Table& table, const std::string& name, const Positions& rows,
               std::vector<std::vector<double>>* of_skewed) {
  const Table::Column& column = table.column(name);
  Positions present = rows;
  std::erase_if(present, [&](std::size_t row) { return column.is_missing(row); });
  if (const std::string flaw = flaw_of(column, present, rows.size()); !flaw.empty()) {
    return survey.notes.push_back(fmt::format("column '{}' {}, and is left out", name, flaw));
  }
  const auto feature_under = [&](Scale scale) {
    scale.fills_missing = true;
    return Group::fit({}, table, {name}, rows, scale).features[0];
  };
  const Feature feature = feature_under({});
  if (!feature.labels.empty()) return survey.labels.features.push_back(feature);

  std::vector<double> values = scaled_values(feature, column, present);
  std::ranges::sort(values);
  if (of_skewed != nullptr && feature.least > 0 && skewness(values) > 1) {
    const Feature logarithmic = feature_under(Scale::log());
    std::vector<double> logarithms = scaled_values(logarithmic, column, present);
    if (std::abs(skewness(logarithms)) < 0.99 * skewness(values)) {
      std::ranges::sort(of_skewed->emplace_back(std::move(logarithms)));
      return survey.skewed.features.push_back(logarithmic);
    }
  }
  survey.sorted.push_back(std::move(values));
  survey.plain.features.push_back(feature);
}

bool is_clock(const Table& table, const std::string& name, const FitOptions& options) {
  const Table::Column& column = table.column(name);
  if (column.is_text()) return false;
  const Rows rows = Rows::all(table, sequence_of(options));
  const Positions steps = rows.steps();
  for (std::size_t n = 0; n < steps.size(); ++n) {
    if (column.is_missing(rows.rows[n]) ||
        (steps[n] > 0 && column.number(rows.rows[n]) <= column.number(rows.rows[n - 1])))
      return false;
  }
  return true;
}

std::vector<std::string> candidates(const Table& table, const FitOptions& options, const Group& target) {
  const auto is_target = [&](const std::string& name) { return target.element_of(name).has_value(); };
  std::vector<std::string> names =
      table.expand(options.inputs.empty() ? std::vector<std::string>{"*"} : options.inputs);
  for (const std::string& name : options.inputs) {
    if (table.has(name) && is_target(table.column(name).name()))
      throw Error(fmt::format("'{}' is both an input and a target", name));
  }
  std::erase_if(names, is_target);
  if (options.inputs.empty() && !options.group.empty()) std::erase(names, table.column(options.group).name());
  return names;
}

}  // namespace

Sequence sequence_of(const FitOptions& options) {
  return options.group.empty() ? Sequence(true) : Sequence(options.group);
}

Survey::Survey(const Table& table, const FitOptions& options) {
  constexpr std::size_t fewest_rows = 10;
  constexpr std::size_t many_rows = 20'000;
  const Positions known = Rows::all(table, {}).complete_in(table, table.expand(options.targets)).rows;
  rows = known.size();
  if (rows < fewest_rows)
    throw Error(fmt::format("a fit needs at least {} rows with a target, not {}", fewest_rows, rows));
  target = Group::fit("target", table, options.targets, known, {.fills_missing = !options.sequence});
  if (target.features.size() > 1 && target.width() > target.features.size()) {
    throw Error("a column of labels must be the only target");
  }
  if (classifies() && options.sequence) throw Error("the targets of a sequence must be numbers");
  if (classifies() && target.width() == 1)
    throw Error(fmt::format("column '{}' has only one label", target.features[0].name));

  std::vector<std::vector<double>> of_skewed;
  for (const std::string& name : candidates(table, options, target)) {
    if (options.sequence && options.inputs.empty() && is_clock(table, name, options)) {
      notes.push_back(fmt::format("column '{}' only ever rises, as time does, and is left out", name));
    } else {
      add_input(*this, table, name, known, options.sequence ? nullptr : &of_skewed);
    }
  }
  std::ranges::move(of_skewed, std::back_inserter(sorted));
  if (inputs() == 0)
    throw Error(fmt::format("there is no column to learn from{}{}", notes.empty() ? "" : ": ", fmt::join(notes, "; ")));

  folds = std::min<std::size_t>(rows > many_rows ? 4 : 10,
                                options.group.empty() ? rows : count_labels(table.column(options.group), known));
  if (folds < 2 && !options.sequence)
    throw Error(fmt::format("column '{}' has only one value, so no group could be held out", options.group));
}

}  // namespace weft
