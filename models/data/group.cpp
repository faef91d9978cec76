#include "weft/models/data/group.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "weft/graph/core_ops.hpp"
#include "weft/graph/limits.hpp"
#include "weft/graph/names.hpp"
#include "weft/models/data/files.hpp"
#include "weft/ops/arithmetic.hpp"

namespace weft {
namespace {

Feature fit_numbers(const Table::Column& column, std::span<const std::size_t> rows, const Scale& scale) {
  std::vector<double> x;
  x.reserve(rows.size());
  for (const std::size_t row : rows) x.push_back(column.number(row));
  if (scale.method == Scale::Method::none) return {column.name()};

  const auto [least, greatest] = std::ranges::minmax(x);
  const double span = greatest - least;
  if (!std::isfinite(span)) throw Error(fmt::format("column '{}' spans too wide a range to scale", column.name()));
  if (scale.method == Scale::Method::range) return {column.name(), least, span / (scale.high - scale.low), scale.low};
  if (span == 0) return {column.name(), least, 0};

  // Moments of (x - least) / span, which neither cancel for a large offset nor underflow for a tiny spread.
  const auto count = static_cast<double>(x.size());
  double mean = 0;
  for (double& number : x) mean += number = (number - least) / span;
  mean /= count;
  double squares = 0;
  for (const double number : x) squares += (number - mean) * (number - mean);
  return {column.name(), least + mean * span, std::sqrt(squares / count) * span};
}

/// Labels come from every row, so that a rare one is known even if it falls among the validation rows.
Feature fit_labels(const Table::Column& column) {
  std::set<std::string> labels;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (const auto [label, is_new] = labels.insert(column.label(row)); is_new) {
      require_utf8(*label, fmt::format("a label in column '{}'", column.name()), column.place(row));
    }
    constexpr std::size_t few = 20;
    if (labels.size() > std::min(limits::categories, std::max(few, column.size() / 2))) {
      throw Error(fmt::format("column '{}' holds text with too many different values to be categories", column.name()),
                  column.place(row), "leave it out, or remove whatever keeps its cells from being numbers");
    }
  }
  return {.name = column.name(), .labels = {labels.begin(), labels.end()}};
}

/// One number of each feature for each of its elements; empty if all are `neutral`, so that no work is spent on them.
template <class Select>
Value constants(const Group& group, const Value& x, double neutral, Select select) {
  if (x.shape() != Shape(group.width())) {
    throw Error(fmt::format("'{}' has shape ({}), not {}", group.name, group.width(), to_string(x.shape())),
                x.graph().place());
  }
  std::vector<double> numbers;
  for (const Feature& feature : group.features)
    numbers.insert(numbers.end(), feature.width(), std::invoke(select, feature));
  if (std::ranges::count(numbers, neutral) == std::ssize(numbers)) return {};
  return x.graph().constant(numbers, {.shape = numbers.size(), .precision = Precision::float64});
}

/// (x - from) * factor + to, in float64.
template <class From, class Factor, class To>
Value map_linearly(const Group& group, const Value& x, From from, Factor factor, To to) {
  Value y = convert(x, Precision::float64);
  if (const Value c = constants(group, x, 0, from); !c.empty()) y = y - c;
  if (const Value c = constants(group, x, 1, factor); !c.empty()) y = y * c;
  if (const Value c = constants(group, x, 0, to); !c.empty()) y = y + c;
  return y;
}

}  // namespace

Group Group::fit(std::string name, const Table& table, const std::vector<std::string>& patterns,
                 std::span<const std::size_t> rows, const Scale& scale) {
  if (patterns.empty()) throw Error(fmt::format("group '{}' has no columns", name));
  if (!(scale.low < scale.high)) throw Error("a range to scale to must go from low to high");
  Group group{.name = std::move(name)};
  for (const std::string& column_name : table.expand(patterns)) {
    if (group.element_of(column_name)) {
      throw Error(fmt::format("group '{}' has column '{}' twice", group.name, column_name));
    }
    require_utf8(column_name, "the name of a column of " + table.origin(), {});
    const Table::Column& column = table.column(column_name);
    group.features.push_back(scale.method == Scale::Method::categories || column.is_text()
                                 ? fit_labels(column)
                                 : fit_numbers(column, rows, scale));
  }
  return group;
}

void Group::inherit(const Group& parent) {
  if (columns() != parent.columns() && std::ranges::is_permutation(columns(), parent.columns())) {
    throw Error(fmt::format("the borrowed weights take the columns of '{}' in the order {}", name,
                            fmt::join(parent.columns(), ", ")));
  }
  const auto kind = [](const Feature& f) {
    return std::tuple(f.base, f.origin == 0 && f.unit == 1 && f.base == 0, f.labels.empty());
  };
  for (Feature& feature : features) {
    const auto known = std::ranges::find(parent.features, feature.name, &Feature::name);
    if (known == parent.features.end()) continue;
    if (kind(feature) != kind(*known)) {
      throw Error(fmt::format("the borrowed weights were trained with another scale for column '{}'", feature.name));
    }
    feature = *known;
  }
}

std::size_t Group::width() const {
  std::size_t total = 0;
  for (const Feature& feature : features) total += feature.width();
  return total;
}

std::vector<std::string> Group::columns() const {
  std::vector<std::string> names;
  for (const Feature& feature : features) names.push_back(feature.name);
  return names;
}

std::optional<std::size_t> Group::element_of(const std::string& column) const {
  std::size_t element = 0;
  for (const Feature& feature : features) {
    if (feature.name == column) return element;
    element += feature.width();
  }
  return std::nullopt;
}

Value Group::to_scaled(const Value& in_user_units) const {
  return convert(map_linearly(*this, in_user_units, &Feature::origin, &Feature::gain, &Feature::base),
                 in_user_units.graph().options().precision);
}

Value Group::to_user(const Value& scaled) const {
  return map_linearly(*this, scaled, &Feature::base, &Feature::unit, &Feature::origin);
}

std::vector<double> Group::read(const Table& table, std::span<const std::size_t> rows) const {
  const std::size_t stride = width();
  std::vector<double> elements(rows.size() * stride);
  std::size_t first = 0;
  for (const Feature& feature : features) {
    const Table::Column& column = table.column(feature.name);
    for (std::size_t n = 0; n < rows.size(); ++n) {
      if (feature.labels.empty()) {
        elements[n * stride + first] = column.number(rows[n]);
        continue;
      }
      const std::string label = column.label(rows[n]);
      const auto found = std::ranges::find(feature.labels, label);
      if (found == feature.labels.end()) {
        throw Error(fmt::format("the model has never seen '{}' in column '{}'", label, feature.name),
                    column.place(rows[n]), suggest(label, feature.labels));
      }
      elements[n * stride + first + static_cast<std::size_t>(found - feature.labels.begin())] = 1;
    }
    first += feature.width();
  }
  return elements;
}

void Group::write(std::span<const double> elements, std::span<const std::size_t> rows, Table& table) const {
  const std::size_t stride = width();
  std::size_t first = 0;
  for (const Feature& feature : features) {
    std::vector<double> numbers(rows.size());
    std::vector<std::string> labels(feature.labels.empty() ? 0 : rows.size());
    for (std::size_t n = 0; n < rows.size(); ++n) {
      const std::span<const double> own = elements.subspan(n * stride + first, feature.width());
      const auto largest = std::ranges::max_element(own);
      numbers[rows[n]] = *largest;
      if (!labels.empty()) labels[rows[n]] = feature.labels[static_cast<std::size_t>(largest - own.begin())];
    }
    table.add(labels.empty() ? Table::Column(feature.name, std::move(numbers)) : Table::Column(feature.name, labels));
    first += feature.width();
  }
}

}  // namespace weft
