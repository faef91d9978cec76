#include "weft/models/spec/rules.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/random.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/graph/transform/rewrite.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;

std::span<const double> row_of(const Numbers& rows, std::size_t row, std::size_t width) {
  return std::span(rows).subspan(row * width, width);
}

/// At most `count` rows, evenly spaced.
Numbers thinned(const Numbers& rows, std::size_t width, std::size_t count) {
  const std::size_t total = rows.size() / width;
  Numbers kept;
  for (std::size_t n = 0; n < std::min(count, total); ++n)
    std::ranges::copy(row_of(rows, n * total / std::min(count, total), width), std::back_inserter(kept));
  return kept;
}

}  // namespace

DesignRules::DesignRules(Group group, Numbers designs)
    : group_(std::move(group)),
      designs_(thinned(designs, group_.width(), 2048)),
      design_(Graph({.precision = Precision::float64}).input(group_.name, group_.width())) {
  for (const Feature& feature : group_.features) {
    space_.low.insert(space_.low.end(), feature.width(), feature.least);
    space_.high.insert(space_.high.end(), feature.width(), feature.labels.empty() ? feature.greatest : 1);
    space_.logarithmic.insert(space_.logarithmic.end(), feature.width(), feature.logarithmic ? 1 : 0);
    if (!feature.labels.empty()) limit(feature.name, feature.labels);
  }
}

std::pair<const Feature&, std::size_t> DesignRules::find(const std::string& column) const {
  const auto first = group_.element_of(column);
  if (!first)
    throw Error(fmt::format("'{}' is not a column of the design", column), {}, suggest(column, group_.columns()));
  return {*std::ranges::find(group_.features, column, &Feature::name), *first};
}

void DesignRules::bound(const std::string& column, double low, double high) {
  const auto [feature, element] = find(column);
  if (!feature.labels.empty()) throw Error(fmt::format("'{}' holds labels, so it has no bounds", column));
  if (!(low <= high) || !std::isfinite(high - low))
    throw Error(fmt::format("the bounds of '{}' must go from low to high", column));
  if (feature.logarithmic && low <= 0)
    throw Error(fmt::format("'{}' is read by its logarithm, so its bounds must be positive", column));
  space_.low[element] = low;
  space_.high[element] = high;
}

void DesignRules::limit(const std::string& column, const Numbers& values) {
  if (values.empty()) throw Error(fmt::format("'{}' is left no value", column));
  bound(column, std::ranges::min(values), std::ranges::max(values));
  if (values.size() == 1) return;
  DesignSpace::Choice choice{find(column).second};
  space_.logarithmic[choice.first] = 0;
  for (const double value : values) choice.options.push_back({value});
  set_choice(std::move(choice));
}

void DesignRules::limit(const std::string& column, const std::vector<std::string>& labels) {
  if (labels.empty()) throw Error(fmt::format("'{}' is left no value", column));
  const auto [feature, first] = find(column);
  DesignSpace::Choice choice{first};
  for (const std::string& label : labels) {
    const auto found = std::ranges::find(feature.labels, label);
    if (found == feature.labels.end())
      throw Error(fmt::format("column '{}' has no label '{}'", column, label), {}, suggest(label, feature.labels));
    choice.options.emplace_back(feature.width()).at(static_cast<std::size_t>(found - feature.labels.begin())) = 1;
  }
  set_choice(std::move(choice));
}

void DesignRules::set_choice(DesignSpace::Choice choice) {
  std::erase_if(space_.choices, [&](const DesignSpace::Choice& other) { return other.first == choice.first; });
  const auto later = std::ranges::upper_bound(space_.choices, choice.first, {}, &DesignSpace::Choice::first);
  space_.choices.insert(later, std::move(choice));
}

void DesignRules::check(const Value& value) const {
  const Values inputs = dependencies({value}, Kind::input);
  if (value.width() != 1 || inputs.size() != 1 || !inputs[0].is(design_) || depends_on_time({value}) ||
      !dependencies({value}, Kind::variable).empty())
    throw Error("this must be one number, computed from the columns of the design alone");
}

void DesignRules::require(const Value& comparison) {
  if (comparison.op() != less_op && comparison.op() != less_equal_op)
    throw Error("a constraint must be an inequality", {}, "write it as in a + b <= 3");
  check(comparison);
  constraints_.push_back(comparison);
}

void DesignRules::prefer(const Value& cost) {
  check(cost);
  cost_ = cost;
}

Numbers DesignRules::at(const Value& value, const Numbers& designs) const {
  return evaluate(value, {.inputs = {{group_.name, designs}}}, {.backend = Backend::interpreter});
}

/// In units of its deviation over the data, so that one weight suits every problem.
Value DesignRules::standardised(const Value& value) const {
  Numbers seen = at(value, designs_);
  std::erase_if(seen, [](double x) { return !std::isfinite(x); });
  const auto count = static_cast<double>(seen.size());
  const double mean = std::reduce(seen.begin(), seen.end()) / count;
  double squares = 0;
  for (const double x : seen) squares += (x - mean) * (x - mean);
  return squares > 0 ? value / std::sqrt(squares / count) : value;
}

/// Each is drawn from the box around a design of the data and its nearest neighbours. So they lie where the data does,
/// and yet a saved model gives away no row. There are none if all is chosen from lists, where they would be rows again.
Numbers DesignRules::drawn_near_data() const {
  constexpr std::size_t drawn = 512;
  constexpr std::size_t neighbours = 8;
  constexpr double least_reach = 0.02;  // of an element's range
  const std::size_t width = group_.width();
  const Numbers continuous = space_.continuous();
  bool is_free = false;
  for (std::size_t n = 0; n < width; ++n) is_free = is_free || (continuous[n] != 0 && space_.low[n] < space_.high[n]);
  if (!is_free) return {};

  const Numbers scaled = group_.scaled(designs_);
  const std::size_t rows = designs_.size() / width;
  Random random(1);
  Numbers designs;
  for (std::size_t draw = 0; draw < drawn; ++draw) {
    const auto centre = row_of(scaled, random.below(rows), width);
    std::map<double, std::size_t> nearest;  // by distance, so that a repeated design counts once
    for (std::size_t row = 0; row < rows; ++row) {
      const double squares = std::transform_reduce(centre.begin(), centre.end(), &scaled[row * width], 0.0, std::plus(),
                                                   [](double a, double b) { return (a - b) * (a - b); });
      if (nearest.size() < neighbours || squares < nearest.rbegin()->first) nearest.emplace(squares, row);
      if (nearest.size() > neighbours) nearest.erase(std::prev(nearest.end()));
    }
    for (std::size_t n = 0; n < width; ++n) {
      const bool is_logarithmic = space_.logarithmic[n] != 0;
      const auto warped = [&](double x) {
        x = std::clamp(x, space_.low[n], space_.high[n]);
        return is_logarithmic ? std::log(x) : x;
      };
      Numbers values;
      for (const auto& [squares, row] : nearest) values.push_back(warped(designs_[row * width + n]));
      const double low = warped(space_.low[n]);
      const double high = warped(space_.high[n]);
      const double x = random.uniform(std::max(low, std::ranges::min(values) - least_reach * (high - low)),
                                      std::min(high, std::ranges::max(values) + least_reach * (high - low)));
      designs.push_back(is_logarithmic ? std::exp(x) : x);
    }
  }
  return designs;
}

/// `designs` and then random ones, all brought into the space.
Numbers DesignRules::admitted_with_random(Numbers designs) const {
  constexpr std::size_t drawn = 4096;
  Random random(0);
  for (std::size_t n = 0; n < drawn * group_.width(); ++n)
    designs.push_back(random.uniform(space_.low[n % group_.width()], space_.high[n % group_.width()]));
  return at(space_.admit(design_), designs);
}

void DesignRules::impose(Inversion& inversion, Graph graph) const {
  // Beside these, an error of one standard deviation in the response counts 1.
  constexpr double weight_of_cost = 0.02;
  constexpr double stiffness = 100;
  constexpr double margin = 0.005;  // within a constraint, at which its penalty begins

  Value penalty = cost_.empty() ? design_.graph().constant(0) : weight_of_cost * standardised(cost_);
  Value feasible = design_.graph().constant(1);
  Value room = design_.graph().constant(std::numeric_limits<double>::max());
  for (const Value& comparison : constraints_) {
    const Value excess = standardised(comparison.operands()[0] - comparison.operands()[1]);
    penalty = penalty + stiffness * square(relu(excess + margin));
    feasible = feasible * comparison;
    room = min(room, -excess);
  }

  const std::size_t width = group_.width();
  const Numbers near_data = drawn_near_data();
  const Numbers designs = admitted_with_random(near_data);
  const Value nowhere = design_.graph().constant(-std::numeric_limits<double>::infinity());
  const Numbers rooms = at(where(feasible, room, nowhere) + 0 * sum(design_), designs);
  DesignSpace space = space_;
  std::optional<std::size_t> roomiest;
  for (std::size_t row = 0; row < rooms.size(); ++row) {
    if (std::isinf(rooms[row])) continue;
    if (row >= near_data.size() / width && roomiest && *roomiest < near_data.size() / width) break;
    std::ranges::copy(row_of(designs, row, width), std::back_inserter(space.samples));
    if (!roomiest || rooms[row] > rooms[*roomiest]) roomiest = row;
  }
  if (!roomiest) throw Error("no design within the bounds was found to meet all constraints");
  std::ranges::copy(row_of(designs, *roomiest, width), std::back_inserter(space.anchor));
  space.samples = thinned(space.samples, width, 256);

  inversion.space = std::move(space);
  inversion.penalty = convert(rewrite({penalty}, graph)[0], graph.options().precision);
  if (!constraints_.empty()) inversion.feasible = rewrite({feasible}, graph)[0];
}

}  // namespace weft
