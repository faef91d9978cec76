#include "weft/graph/transform/unroll.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/rewrite.hpp"

namespace weft {

Unrolled::Unrolled(const Values& roots, std::size_t steps)
    : graph_(roots.at(0).graph().options()), steps_(steps), copies_(roots[0].graph().size()) {
  if (steps == 0 || steps > limits::nodes / evaluation_order(roots).size()) {
    throw Error(fmt::format("cannot unroll {} steps: the result must have from 1 to {} nodes", steps, limits::nodes));
  }
  for (const Values& component : components(roots)) {
    const std::size_t count = component[0].varies_over(Axes::time) ? steps : 1;
    const bool backward = runs_backward(component);
    for (const Value& node : component) copies_[node.id()].resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t step = backward ? count - 1 - i : i;
      for (const Value& node : component) copies_[node.id()][step] = build(node, step);
    }
  }
}

Value Unrolled::at(const Value& original, std::size_t step) const {
  if (original.id() >= copies_.size() || copies_[original.id()].empty() || step >= steps_) {
    throw Error(fmt::format("this value was not unrolled to step {}", step));
  }
  return copies_[original.id()][original.varies_over(Axes::time) ? step : 0];
}

Value Unrolled::build(const Value& node, std::size_t step) {
  graph_.set_place(node.place());
  const std::string name =
      node.name().empty() || !node.varies_over(Axes::time) ? node.name() : fmt::format("{}@{}", node.name(), step);
  // A row of the new graph is a record of one step, so whatever varies over rows keeps both data axes.
  const auto flattened = [](const Type& type) {
    return type.with(overlap(type.axes, Axes::row) ? type.axes | Axes::time : type.axes - Axes::time);
  };
  const Type type = flattened(node.type());
  const Values operands = node.operands();
  const auto copy_at = [&](std::size_t when) {
    Values x = operands;
    for (Value& operand : x) operand = at(operand, when);
    return graph_.add(node.op(), type, x, node.attributes());
  };

  switch (node.op()->kind) {
    case Kind::input: return graph_.input(name, type.shape, type.precision, node.attributes().role);
    case Kind::variable: return copy_node(node, graph_, {});
    case Kind::step: return graph_.constant({static_cast<double>(step)}, type);
    case Kind::delay: {
      const std::ptrdiff_t from = static_cast<std::ptrdiff_t>(step) - node.delay();
      const bool inside = from >= 0 && std::cmp_less(from, steps_);
      return inside ? at(operands[0], static_cast<std::size_t>(from)) : graph_.constant({0}, type);
    }
    default: break;
  }
  Value result = copy_at(step);
  if (node.op() == sum_op && operands[0].varies_over(Axes::time) && !node.varies_over(Axes::time)) {
    for (std::size_t later = 1; later < steps_; ++later) result = add_op(result, copy_at(later));
  }
  return result.named(name);
}

Unrolled unroll(const Graph& graph, std::size_t steps) {
  Values all;
  for (NodeId id = 0; id < graph.size(); ++id) all.push_back(graph.node(id));
  return {all, steps};
}

}  // namespace weft
