#include "weft/models/spec/design_section.hpp"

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
Value of_design(const Setting& setting, const Group& group, const DesignRules& rules, Names& names) {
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
  table.allow({"input", "output", "forward", "judge", "penalty", "tolerance", "margin", "bounds", "values", "require",
               "minimise"});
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
  if (inversion.space) {
    const auto number_at = [&](const char* key, double otherwise) {
      return table.find(key) == nullptr ? otherwise : names.number(table.at(key));
    };
    inversion.space->spreads = spreads_of(response, learner.training_values(response));
    inversion.space->tolerance = number_at("tolerance", 0.03);
    inversion.space->margin = number_at("margin", 0);
  }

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
