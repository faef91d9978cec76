#include "weft/models/files/design_section.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/models/inverse/proposals.hpp"
#include "weft/models/inverse/rules.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

/// "gap (nm)" is gap__nm_ in an expression.
std::string as_name(std::string column) {
  std::ranges::replace_if(column, [](char letter) { return !is_name(std::string("_") + letter); }, '_');
  return is_name(column) ? column : "_" + column;
}

/// An expression in which the design's columns have the user's units.
Value of_design(const Setting& setting, const Group& group, const DesignRules& rules, Names& names) {
  Names::Local local;
  for (const Feature& feature : group.features) local.names.push_back(as_name(feature.name));
  local.find = [&](const Expression::Part& part) -> std::optional<Term> {
    for (const Feature& feature : group.features) {
      const bool is_alike = names.table().has(part.text) && names.table().column(part.text).name() == feature.name;
      if (!is_alike && as_name(feature.name) != part.text) continue;
      const std::size_t first = group.element_of(feature.name).value_or(0);
      return slice(rules.design(), first, first + feature.width());
    }
    return std::nullopt;
  };
  Graph graph = rules.design().graph();
  return as_value(names.evaluate(expression_of(setting), graph, local), graph);
}

DesignRules read_rules(const Setting& table, const Group& design, Names& names, const Learner& learner) {
  DesignRules rules(design, learner.training_values(design));
  const auto column = [&](const Setting& entry) { return names.table().column(entry.key).name(); };
  const auto numbers = [&](const Setting& entry) {
    std::vector<double> values;
    for (const Setting& item : entry.items()) values.push_back(names.number(item));
    return values;
  };

  for (const Setting& entry : table.entries("bounds")) {
    const std::vector<double> ends = numbers(entry);
    if (ends.size() != 2) throw Error("bounds are two numbers, as in [0, 1]", entry.place);
    entry.blame([&] { rules.bound(column(entry), ends[0], ends[1]); });
  }
  for (const Setting& entry : table.entries("values")) {
    entry.blame([&] {
      const auto feature = std::ranges::find(design.features, column(entry), &Feature::name);
      const bool has_labels = feature != design.features.end() && !feature->labels.empty();
      has_labels ? rules.limit(column(entry), entry.texts()) : rules.limit(column(entry), numbers(entry));
    });
  }
  if (const Setting* constraints = table.find("require")) {
    for (const Setting& item : constraints->items()) {
      item.blame([&] { rules.require(of_design(item, design, rules, names)); });
    }
  }
  if (const Setting* cost = table.find("minimise")) {
    cost->blame([&] { rules.prefer(of_design(*cost, design, rules, names)); });
  }
  return rules;
}

}  // namespace

Inversion read_design(const Setting& table, Names& names, const Learner& learner) {
  table.allow(
      {"input", "output", "forward", "judge", "penalty", "tolerance", "bounds", "values", "require", "minimise"});
  const auto group_at = [&](const char* key) {
    return table.at(key).blame([&] { return names.group(table.at(key).text()); });
  };
  const Group design = group_at("input");
  const Group response = group_at("output");
  const auto call = [&](const Setting& net, std::size_t width) {
    const Value y = net.blame([&] { return names.net(net.text())(scaled_input(design, learner.graph())); });
    if (y.width() != width) {
      throw Error(fmt::format("'{}' must give {} numbers, not {}", net.text(), width, y.width()), net.place);
    }
    return y;
  };

  Inversion inversion{
      .action = design.name, .outcome = response.name, .forward = call(table.at("forward"), response.width())};
  table.blame([&] { read_rules(table, design, names, learner).impose(inversion, learner.graph()); });
  if (const Setting* judge = table.find("judge")) inversion.judge = call(*judge, response.width());
  if (const Setting* penalty = table.find("penalty")) inversion.penalty = inversion.penalty + call(*penalty, 1);
  const Setting* tolerance = table.find("tolerance");
  if (inversion.space) inversion.space->tolerance = tolerance == nullptr ? 0.03 : names.number(*tolerance);

  Net& net = table.blame([&]() -> Net& { return names.net(table.key); });
  const auto propose = [=, raw = net](const Value& wanted) {
    return Proposals(raw(wanted), wanted, design, inversion);
  };
  net = Net(table.key, [=](const Value& wanted) { return propose(wanted).best; });
  names.add_net({.key = "miss", .key_place = table.key_place},
                Net("miss", [=](const Value& wanted) { return propose(wanted).loss; }));
  return inversion;
}

}  // namespace weft
