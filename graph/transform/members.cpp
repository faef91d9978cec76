#include "weft/graph/transform/members.hpp"

#include <algorithm>

#include "weft/graph/ir/core_ops.hpp"

namespace weft {

Values transplant(const Values& roots, Graph& target, const std::function<Value(const Value&)>& leaves) {
  const Axes member = target.axes() - Axes::data;
  const auto by_member = [](const Value& value) { return value.varies_over(Axes::member); };
  return rewrite(roots, target, [&](const Value& node, const Values& x) {
    const Kind kind = node.op()->kind;
    if (kind == Kind::input || kind == Kind::variable) return leaves(node);
    if (!by_member(node) && std::ranges::any_of(node.operands(), by_member)) {
      throw Error("members are trained apart, so this value cannot be a sum over them", node.place());
    }
    const bool varies = kind == Kind::delay || by_member(node) || std::ranges::any_of(x, by_member);
    const Type type = node.type().with((node.type().axes - Axes::member) | (varies ? member : Axes::none));
    return (kind == Kind::delay ? target.add_delay(type) : target.add(node.op(), type, x, node.attributes()))
        .named(node.name());
  });
}

Value substitute(const Value& root, const Value& x) {
  Graph graph = root.graph();
  const Value for_each_row = broadcast(x, x.type().with(x.type().axes | Axes::data));
  return transplant({root}, graph, [&](const Value& leaf) { return leaf.op() == input_op ? for_each_row : leaf; })[0];
}

Variable members_of(Variable variable, std::span<const std::size_t> members, const Graph& target) {
  if (overlap(variable.type.axes, Axes::member)) {
    const std::size_t size = variable.type.shape.size();
    std::vector<double> values;
    for (const std::size_t member : members) {
      std::ranges::copy(std::span(variable.values).subspan(member * size, size), std::back_inserter(values));
    }
    variable.values = std::move(values);
    variable.type.axes = target.axes() - Axes::data;
  }
  return variable;
}

Values select_members(const Values& roots, Graph& target, std::span<const std::size_t> members) {
  return transplant(roots, target, [&](const Value& leaf) {
    return leaf.op() == input_op ? Value() : target.add(members_of(variable_of(leaf), members, target));
  });
}

}  // namespace weft
