#include "weft/graph/transform/rewrite.hpp"

#include <algorithm>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft {

Value copy_node(const Value& node, Graph& target, const Values& operands) {
  switch (node.op()->kind) {
    case Kind::input: return target.input(node.name(), node.shape(), node.type().precision, node.attributes().role);
    case Kind::variable: return target.add(variable_of(node));
    case Kind::delay: return target.add_delay(node.type()).named(node.name());
    default: return target.add(node.op(), node.type(), operands, node.attributes()).named(node.name());
  }
}

Values rewrite(const Values& roots, Graph& target, const Rule& rule, const DelayRule& delay_rule) {
  if (roots.empty()) return {};
  const Place callers_place = target.place();
  Values image(roots[0].graph().size());
  const auto images = [&](Values nodes) {
    for (Value& node : nodes) node = image[node.id()];
    return nodes;
  };

  Values delays;
  for (const Value& node : evaluation_order(roots)) {
    const bool is_delay = node.op() == delay_op;
    const Values operands = is_delay ? Values() : images(node.operands());
    target.set_place(node.place().source ? node.place() : callers_place);
    Value& result = image[node.id()];
    if (rule) result = rule(node, operands);
    if (result.empty()) result = copy_node(node, target, operands);
    if (is_delay && result.op() == delay_op) delays.push_back(node);
  }
  for (const Value& node : delays) {
    const Value operand = images(node.operands())[0];
    target.connect(image[node.id()], delay_rule ? delay_rule(node, operand) : operand, node.delay());
  }
  target.set_place(callers_place);
  return images(roots);
}

Value expand_formula(const Value& node, const Values& operands) {
  if (!node.op()->formula) return {};
  Graph target = operands[0].graph();
  const Rule substitute = [&](const Value& inner, const Values& x) -> Value {
    switch (inner.op()->kind) {
      case Kind::input: return operands.at(inner.id());
      case Kind::constant: return {};
      case Kind::elementwise: break;
      default: throw Error("the formula of '" + node.op()->name + "' may use only elementwise ops", node.place());
    }
    if (inner.op() == copy_op) return convert(x[0], inner.type().precision);
    const Value applied = inner.op().apply({x.begin(), x.end()});
    return inner.op()->formula ? expand_formula(applied, x) : applied;
  };
  // Traced apart, so that formulas within the formula can be expanded without searching the whole graph.
  return broadcast(rewrite({trace_formula(node)}, target, substitute)[0], node.type()).named(node.name());
}

}  // namespace weft
