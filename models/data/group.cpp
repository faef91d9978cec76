#include "weft/models/data/group.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/models/data/labels.hpp"
#include "weft/models/io/files.hpp"
#include "weft/ops/arithmetic.hpp"

namespace weft {
namespace {

void standardise(Feature& feature, std::vector<double> x) {
  // Moments of (x - least) / span, which neither cancel for a large offset nor underflow for a tiny spread.
  const auto [least, greatest] = std::ranges::minmax(x);
  const double span = greatest - least;
  const auto count = static_cast<double>(x.size());
  double mean = 0;
  for (double& number : x) mean += number = span == 0 ? 0 : (number - least) / span;
  mean /= count;
  double squares = 0;
  for (const double number : x) squares += (number - mean) * (number - mean);
  feature.origin = least + mean * span;
  feature.unit = std::sqrt(squares / count) * span;
}

double median_of(std::vector<double> x) {
  const auto middle = x.begin() + std::ssize(x) / 2;
  std::ranges::nth_element(x, middle);
  return *middle;
}

Feature fit_numbers(const Table::Column& column, std::span<const std::size_t> rows, const Scale& scale) {
  std::vector<double> x;
  x.reserve(rows.size());
  for (const std::size_t row : rows) {
    if (!scale.fills_missing || !column.is_missing(row)) x.push_back(column.number(row));
  }
  if (x.empty()) throw Error(fmt::format("column '{}' has no values", column.name()));
  const auto [least, greatest] = std::ranges::minmax(x);
  if (!std::isfinite(greatest - least)) throw Error(fmt::format("column '{}' spans too wide a range", column.name()));
  Feature feature{
      .name = column.name(),
      .logarithmic = scale.method == Scale::Method::log || std::ranges::count(scale.logarithmic, column.name()) != 0,
      .fills_missing = scale.fills_missing,
      .least = least,
      .median = scale.fills_missing ? median_of(x) : 0,
      .greatest = greatest};
  if (feature.logarithmic) {
    if (least <= 0) throw Error(fmt::format("column '{}' holds {}, which has no logarithm", column.name(), least));
    for (double& number : x) number = std::log(number);
  }
  if (scale.method == Scale::Method::range) {
    feature.origin = std::ranges::min(x);
    feature.unit = (std::ranges::max(x) - feature.origin) / (scale.high - scale.low);
    feature.base = scale.low;
  } else if (scale.method != Scale::Method::none) {
    standardise(feature, std::move(x));
  }
  return feature;
}

/// Labels come from every row, so that a rare one is known even if it falls among the validation rows.
Feature fit_labels(const Table::Column& column, const Scale& scale) {
  std::set<std::string> labels;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (scale.fills_missing && column.is_missing(row)) continue;
    if (const auto [label, is_new] = labels.insert(column.label(row)); is_new) {
      require_utf8(*label, fmt::format("a label in column '{}'", column.name()), column.place(row));
    }
    if (labels.size() > Group::most_labels(column.size())) {
      throw Error(fmt::format("column '{}' holds text with too many different values to be categories", column.name()),
                  column.place(row), "leave it out, or remove whatever keeps its cells from being numbers");
    }
  }
  if (labels.empty()) throw Error(fmt::format("column '{}' has no values", column.name()));
  return {.name = column.name(), .labels = {labels.begin(), labels.end()}, .fills_missing = scale.fills_missing};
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

double Feature::scaled(double x) const {
  return base + ((logarithmic ? std::log(std::max(x, least / 2)) : x) - origin) * gain();
}

std::optional<std::size_t> Feature::find(const Table::Column& column, std::size_t row) const {
  const std::string spelling = column.spelling(row);
  const auto is_alike = [&](const std::string& own) {
    return boost::iequals(with_plain_spaces(own), spelling, std::locale::classic());
  };
  auto found = std::ranges::find(labels, spelling);
  if (found == labels.end()) found = std::ranges::find(labels, column.label(row));
  if (found == labels.end() && std::ranges::count_if(labels, is_alike) == 1)
    found = std::ranges::find_if(labels, is_alike);
  return found == labels.end() ? std::nullopt : std::optional<std::size_t>(found - labels.begin());
}

std::size_t Group::most_labels(std::size_t rows) { return std::clamp<std::size_t>(rows / 2, 20, limits::categories); }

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
                                 ? fit_labels(column, scale)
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
    return std::tuple(f.base, f.origin == 0 && f.unit == 1 && f.base == 0, f.labels.empty(), f.logarithmic);
  };
  for (Feature& feature : features) {
    const auto known = std::ranges::find(parent.features, feature.name, &Feature::name);
    if (known == parent.features.end()) continue;
    if (kind(feature) != kind(*known)) {
      throw Error(fmt::format("the borrowed weights were trained with another scale for column '{}'", feature.name));
    }
    const Feature own = std::exchange(feature, *known);
    feature.fills_missing = own.fills_missing;
    feature.median = own.median;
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
  Value x = convert(in_user_units, Precision::float64);
  if (const Value is_logarithmic = constants(*this, x, 0, &Feature::logarithmic); !is_logarithmic.empty()) {
    const Value floor =
        constants(*this, x, 0, [](const Feature& feature) { return feature.logarithmic ? feature.least / 2 : 1; });
    x = where(is_logarithmic, log(max(x, floor)), x);
  }
  return convert(map_linearly(*this, x, &Feature::origin, &Feature::gain, &Feature::base),
                 x.graph().options().precision);
}

Value Group::to_user(const Value& scaled) const {
  const Value x = map_linearly(*this, scaled, &Feature::base, &Feature::unit, &Feature::origin);
  const Value is_logarithmic = constants(*this, x, 0, &Feature::logarithmic);
  return is_logarithmic.empty() ? x : where(is_logarithmic, exp(x), x);
}

std::vector<double> Group::scaled(std::vector<double> elements) const {
  for (auto element = elements.begin(); element != elements.end();) {
    for (const Feature& feature : features) {
      for (std::size_t n = 0; n < feature.width(); ++n, ++element) *element = feature.scaled(*element);
    }
  }
  return elements;
}

std::vector<double> Group::read(const Table& table, std::span<const std::size_t> rows) const {
  const std::size_t stride = width();
  std::vector<double> elements(rows.size() * stride);
  std::size_t first = 0;
  for (const Feature& feature : features) {
    const Table::Column& column = table.column(feature.name);
    for (std::size_t n = 0; n < rows.size(); ++n) {
      const bool is_filled = feature.fills_missing && column.is_missing(rows[n]);
      if (feature.labels.empty()) elements[n * stride + first] = is_filled ? feature.median : column.number(rows[n]);
      if (feature.labels.empty() || is_filled) continue;
      const std::optional<std::size_t> found = feature.find(column, rows[n]);
      if (!found) {
        const std::string label = column.label(rows[n]);
        throw Error(fmt::format("the model has never seen '{}' in column '{}'", label, feature.name),
                    column.place(rows[n]), suggest(label, feature.labels));
      }
      elements[n * stride + first + *found] = 1;
    }
    first += feature.width();
  }
  return elements;
}

void Group::write(std::span<const double> elements, std::span<const std::size_t> rows, Table& table,
                  std::optional<std::size_t> size) const {
  const std::size_t stride = width();
  std::size_t first = 0;
  for (const Feature& feature : features) {
    std::vector<double> numbers(size.value_or(rows.size()), std::nan(""));
    std::vector<std::string> labels(feature.labels.empty() ? 0 : numbers.size());
    // Backwards, so that a row which also bridges lost steps ends up with its own elements.
    for (std::size_t n = rows.size(); n-- > 0;) {
      const std::span<const double> own = elements.subspan(n * stride + first, feature.width());
      const auto largest = std::ranges::max_element(own);
      numbers[rows[n]] = *largest;
      if (!labels.empty() && !std::isnan(*largest))
        labels[rows[n]] = feature.labels[static_cast<std::size_t>(largest - own.begin())];
    }
    table.add(labels.empty() ? Table::Column(feature.name, std::move(numbers)) : Table::Column(feature.name, labels));
    first += feature.width();
  }
}

}  // namespace weft
