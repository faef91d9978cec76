#include "weft/models/spec/discrete_action.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/ops/discrete.hpp"
#include "weft/ops/ops.hpp"

namespace weft {

DiscreteAction::DiscreteAction(const Text& net_name, const DiscreteSpec& spec, Names& names, const Model& model)
    : names_(names), values_(names.numbers(spec.values)), judge_(names.net(spec.judge)) {
  const std::string name = column_named(spec.column, names.table());
  const auto group = std::ranges::find_if(model.groups, [&](const Group& g) { return g.element_of(name).has_value(); });
  if (group == model.groups.end()) throw Error(fmt::format("column '{}' is in no group", name), spec.column.place);
  const Feature& feature = *std::ranges::find(group->features, name, &Feature::name);
  if (!feature.labels.empty()) throw Error("a discrete action must be a column of numbers", spec.column.place);
  action_ = *group;
  element_ = group->element_of(name).value_or(0);

  std::vector<double> scaled;
  for (const double value : values_) scaled.push_back(feature.scaled(value));
  if (scaled.size() < 2) throw Error("a discrete action needs at least two values", spec.origin.of("values"));
  Net& net = names.net(net_name);
  copies_ = one_for_each(net, element_, scaled);
  net = Net(net_name.text, [this](const Value& wanted) { return call(wanted); });
}

Value DiscreteAction::call(const Value& wanted) {
  was_called_ = true;
  if (turn_) return copies_[*turn_](wanted);
  Values candidates;
  Values errors;
  for (const Net& copy : copies_) errors.push_back(mse(judge_(candidates.emplace_back(copy(wanted))), wanted));
  return least_error(candidates, errors);
}

Value DiscreteAction::loss(const ExpressionSpec& expression) {
  was_called_ = false;
  Value total;
  for (std::size_t n = 0; n < copies_.size(); ++n) {
    turn_ = n;
    Value own = names_.value(expression);
    turn_.reset();
    if (!was_called_) return own;
    const Value action = own.graph().find(Kind::input, action_.name);
    if (upstream(own.graph(), {own})[action.id()]) {
      own = own * convert(slice(action, element_, element_ + 1) == values_[n], own.type().precision);
    } else {
      own = own / static_cast<double>(copies_.size());
    }
    total = n == 0 ? own : total + own;
  }
  return total;
}

}  // namespace weft
