#include "weft/models/spec/design.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "weft/models/core/outcomes.hpp"
#include "weft/models/spec/proposals.hpp"
#include "weft/models/spec/rules.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

/// "gap (nm)" is gap__nm_ in an expression.
std::string as_name(std::string column) {
  std::ranges::replace_if(column, [](char letter) { return !is_name(std::string("_") + letter); }, '_');
  return is_name(column) ? column : "_" + column;
}

/// The column that has this very name, or else the only one of the design for which it can stand.
std::optional<std::string> column_meant(const std::string& name, const Group& design, const Table& table) {
  if (std::ranges::count(table.names(), name) != 0) return name;
  std::vector<std::string> fitting = design.columns();
  std::erase_if(fitting, [&](const std::string& column) {
    return !boost::iequals(as_name(column), name, std::locale::classic());
  });
  if (fitting.size() > 1 && std::ranges::count(fitting, name, as_name) > 0)
    std::erase_if(fitting, [&](const std::string& column) { return as_name(column) != name; });
  if (fitting.size() > 1) {
    throw Error(fmt::format("'{}' could mean column '{}'", name, fmt::join(fitting, "' or '")), {},
                "rename one of them in the data");
  }
  return fitting.empty() ? std::nullopt : std::optional(fitting[0]);
}

/// An expression in which the design's columns have the user's units.
Value of_design(const ExpressionSpec& expression, const Group& group, const DesignRules& rules, Names& names) {
  Names::Local local;
  for (const Feature& feature : group.features) local.names.push_back(as_name(feature.name));
  local.find = [&](const Expression::Part& part) -> std::optional<Term> {
    const std::optional<std::string> column = column_meant(part.text, group, names.table());
    if (!column)
      return part.text == group.name && part.kind == Expression::Part::Kind::name ? std::optional<Term>(rules.design())
                                                                                  : std::nullopt;
    const auto first = group.element_of(*column);
    if (!first) return std::nullopt;
    return slice(rules.design(), *first, *first + std::ranges::find(group.features, *column, &Feature::name)->width());
  };
  Graph graph = rules.design().graph();
  return as_value(names.evaluate(expression_of(expression), graph, local), graph);
}

DesignRules build_rules(const DesignSpec& spec, const Group& design, Names& names, const Learner& learner) {
  DesignRules rules(design, learner.training_values(design));
  for (const auto& entry : spec.bounds) {
    const std::vector<double> ends = names.numbers(entry.value);
    if (ends.size() != 2) throw Error("bounds are two numbers, as in [0, 1]", entry.name.place);
    blame(entry.name.place, [&] { rules.bound(column_named(entry.name, names.table()), ends[0], ends[1]); });
  }
  for (const auto& entry : spec.values) {
    const std::string column = column_named(entry.name, names.table());
    const auto feature = std::ranges::find(design.features, column, &Feature::name);
    for (const auto& [name, ends] : spec.bounds) {
      const auto is_outside = [low = names.number(ends[0]), high = names.number(ends[1])](double x) {
        return x < low || x > high;
      };
      if (column_named(name, names.table()) == column && std::ranges::any_of(names.numbers(entry.value), is_outside))
        throw Error(fmt::format("'{}' is given a value outside its bounds", column), entry.name.place);
    }
    const bool has_labels = feature != design.features.end() && !feature->labels.empty();
    blame(entry.name.place, [&] {
      has_labels ? rules.limit(column, strings_of(entry.value)) : rules.limit(column, names.numbers(entry.value));
    });
  }
  for (const ExpressionSpec& constraint : spec.require)
    blame(constraint.place, [&] { rules.require(of_design(constraint, design, rules, names)); });
  if (const auto& cost = spec.minimise)
    blame(cost->place, [&] { rules.prefer(of_design(*cost, design, rules, names)); });
  return rules;
}

}  // namespace

Inversion build_design(const Text& name, const DesignSpec& spec, Names& names, const Learner& learner) {
  const Group design = names.group(spec.input);
  const Group response = names.group(spec.output);
  const auto call = [&](const Text& net, std::size_t width) {
    const Value y = blame(net.place, [&] { return names.net(net)(scaled_input(design, learner.graph())); });
    if (y.width() != width) {
      throw Error(fmt::format("'{}' must give {} numbers, not {}", net.text, width, y.width()), net.place);
    }
    return y;
  };

  Inversion inversion{.action = design.name, .outcome = response.name, .forward = call(spec.forward, response.width())};
  spec.origin.blame([&] { build_rules(spec, design, names, learner).impose(inversion, learner.graph()); });
  if (spec.judge) inversion.judge = call(*spec.judge, response.width());
  if (spec.penalty) inversion.penalty = inversion.penalty + call(*spec.penalty, 1);
  if (inversion.space) {
    inversion.space->spreads = spreads_of(response, learner.training_values(response));
    inversion.space->tolerance = names.number(spec.tolerance.value_or(0.03));
    inversion.space->margin = names.number(spec.margin.value_or(0));
  }

  Net& net = names.net(name);
  const auto propose = [=, raw = net](const Value& wanted) {
    return Proposals(raw(wanted), wanted, design, inversion);
  };
  net = Net(name.text, [=](const Value& wanted) { return propose(wanted).best; });
  names.add_net({"miss", name.place}, Net("miss", [=](const Value& wanted) { return propose(wanted).loss; }));
  return inversion;
}

}  // namespace weft
