#include "weft/models/core/reuse.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/members.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

/// The columns of several groups, each once.
void merge_into(Group& all, const Group& more) {
  for (const Feature& feature : more.features) {
    if (!all.element_of(feature.name)) all.features.push_back(feature);
  }
}

bool knows_any(const Group& group, const std::vector<std::string>& columns) {
  return std::ranges::any_of(columns, [&](const std::string& column) { return group.element_of(column).has_value(); });
}

/// The features of `own` in the caller's order.
Group arranged(const Model& model, const Group& own, const std::vector<std::string>& columns) {
  if (std::ranges::none_of(model.groups, [&](const Group& group) { return knows_any(group, columns); })) return own;
  Group result{own.name};
  for (const std::string& column : columns) {
    const auto found = std::ranges::find(own.features, column, &Feature::name);
    if (found == own.features.end()) {
      throw Error(
          fmt::format("'{}' is not among the loaded model's {}: {}", column, own.name, fmt::join(own.columns(), ", ")));
    }
    result.features.push_back(*found);
  }
  return result;
}

/// The elements of `wanted`, out of a value that holds those of `held`.
Value pick(const Value& x, const Group& held, const Group& wanted) {
  if (held.columns() == wanted.columns()) return x;
  std::vector<Arg> parts;
  for (const Feature& feature : wanted.features) {
    const auto first = held.element_of(feature.name);
    if (!first) throw Error(fmt::format("the loaded model also needs column '{}'", feature.name), x.graph().place());
    parts.emplace_back(slice(x, *first, *first + feature.width()));
  }
  return concat(parts);
}

/// A model of a single net hands that net's place in the names of its weights to the new name.
std::size_t shared_scope_length(const Values& variables) {
  std::set<std::string> scopes;
  for (const Value& variable : variables) {
    if (variable.name() != warmup_variable) scopes.insert(variable.name().substr(0, variable.name().find('.') + 1));
  }
  return scopes.size() == 1 ? scopes.begin()->size() : 0;
}

/// One member of `model` inside the graph of `x`, whose columns are `inputs`. Its weights go in the current scope.
Value call_member(const Model& model, const Group& inputs, const Value& x) {
  Graph graph = x.graph();
  const Values outputs = model.outputs();
  const std::size_t dropped = shared_scope_length(dependencies(outputs, Kind::variable));
  const Values results = transplant(outputs, graph, [&](const Value& leaf) {
    if (leaf.op() == input_op) {
      if (is_measurement(leaf)) return graph.constant({0}, leaf.type());
      const Value picked = pick(x, inputs, model.group_of(leaf));
      return broadcast(picked, leaf.type().with(picked.type().axes | Axes::data));
    }
    if (leaf.name() == warmup_variable) return graph.constant({0}, leaf.type());
    return graph.add({.name = graph.qualified(leaf.name().substr(dropped)),
                      .type = leaf.type().with(graph.axes() - Axes::data),
                      .values = leaf.graph().variable(leaf.name()).values});
  });
  return results.size() == 1 ? results[0] : concat({results.begin(), results.end()});
}

}  // namespace

Net as_net(const Model& model, const std::string& name, const std::vector<std::string>& inputs,
           const std::vector<std::string>& outputs) {
  Model used = model;
  const auto is_wanted = [&](const Prediction& p) { return knows_any(model.group(p.group), outputs); };
  if (std::ranges::any_of(used.predictions, is_wanted)) std::erase_if(used.predictions, std::not_fn(is_wanted));

  Group takes{"inputs"};
  Group gives{"outputs"};
  const Values results = used.outputs();
  const Values read = dependencies(results, Kind::input);
  for (const Group& group : model.groups) {
    if (std::ranges::count(read, group.name, &Value::name) != 0) merge_into(takes, group);
  }
  for (const Prediction& prediction : used.predictions) {
    std::ranges::copy(model.group(prediction.group).features, std::back_inserter(gives.features));
  }
  std::vector<Model> members;
  for (const std::size_t member : used.sound_members()) members.push_back(used.with_members(std::array{member}));

  return {name, [=, taken = arranged(model, takes, inputs), given = arranged(model, gives, outputs)](const Value& x) {
            if (x.shape() != Shape(taken.width())) {
              throw Error(fmt::format("'{}' takes shape ({}), not {}", name, taken.width(), to_string(x.shape())),
                          x.graph().place());
            }
            Value total;
            for (std::size_t n = 0; n < members.size(); ++n) {
              const auto scope = x.graph().scope(members.size() == 1 ? "" : std::to_string(n));
              const Value y = call_member(members[n], taken, x);
              total = n == 0 ? y : total + y;
            }
            return convert(pick(total / static_cast<double>(members.size()), gives, given), x.type().precision);
          }};
}

void require_same_labels(const Model& model, const std::vector<Group>& groups) {
  Group known;
  Group given;
  for (const Group& group : model.groups) merge_into(known, group);
  for (const Group& group : groups) merge_into(given, group);
  for (const Feature& feature : given.features) {
    const auto own = std::ranges::find(known.features, feature.name, &Feature::name);
    if (own == known.features.end() || own->labels == feature.labels) continue;
    throw Error(fmt::format("column '{}' has the labels [{}] here, but [{}] in the loaded model", feature.name,
                            fmt::join(feature.labels, ", "), fmt::join(own->labels, ", ")));
  }
}

Net::Body with_scaling(Net::Body body, Group input, Group output) {
  return [body = std::move(body), input = std::move(input), output = std::move(output)](const Value& x) {
    return output.to_scaled(body(input.to_user(x)));
  };
}

std::vector<std::string> borrow(Graph graph, const std::vector<Variable>& source,
                                const std::vector<std::string>& patterns) {
  std::map<std::string, const Variable*> offered;
  for (const Variable& variable : source) offered[variable.name] = &variable;
  std::vector<std::string> names;
  for (const std::string& pattern : patterns.empty() ? std::vector<std::string>{"*"} : patterns) {
    const std::size_t known = names.size();
    std::ranges::copy_if(graph.weights(pattern), std::back_inserter(names),
                         [&](const auto& name) { return offered.contains(name); });
    if (names.size() == known) {
      throw Error(
          fmt::format("there is nothing to borrow: no weight under '{}' has the same name in both models", pattern));
    }
  }
  for (const std::string& name : names) {
    const Shape here = graph.variable(name).type.shape;
    if (const Shape there = offered[name]->type.shape; here != there) {
      throw Error(fmt::format("'{}' has shape {}, but the one to borrow has shape {}", name, to_string(here),
                              to_string(there)));
    }
  }
  for (const std::string& name : names) graph.assign(name, offered[name]->values);
  return names;
}

}  // namespace weft
