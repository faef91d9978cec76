#include "weft/graph/transform/derivatives.hpp"

#include <algorithm>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft {

IndependentVariable::IndependentVariable(const Value& y, const Value& v) : whole(v), width(v.width()) {
  for (; whole.op() == slice_op; whole = whole.operands()[0]) first += whole.attributes().offsets[0];
  if (whole.graph() != y.graph()) throw Error("values of two different graphs were combined", y.graph().place());
  if (whole.operands().empty()) return;

  const std::vector<bool> read = upstream(y.graph(), {y});
  const auto is_read = [&](const Value& node) { return read[node.id()]; };
  if (is_read(whole)) return;
  for (const Kind kind : {Kind::input, Kind::variable}) {
    if (std::ranges::none_of(dependencies({whole}, kind), is_read)) continue;
    throw Error("the function does not depend on the value that it is differentiated by, but on what that is made of",
                y.graph().place(), "give that value a name, and use the name in both");
  }
}

Value IndependentVariable::part_of(const Value& derivative) const {
  return width == whole.width() ? derivative : slice(derivative, first, first + width);
}

Value IndependentVariable::widened(const Value& change) const {
  if (width == whole.width()) return change;
  return embed({broadcast(change, change.type().with(Shape(width)))}, {first}, whole.width());
}

std::vector<bool> may_be_infinite(const Values& nodes) {
  Values singular;
  std::ranges::copy_if(nodes, std::back_inserter(singular), [](const Value& node) { return node.op()->singular; });
  return downstream(nodes.at(0).graph(), singular, [](const Value& node) { return node.op()->kind != Kind::product; });
}

Values absorbers_of_infinity(const Values& nodes) {
  const std::vector<bool> infinite = may_be_infinite(nodes);
  const auto is_infinite = [&](const Value& x) { return infinite[x.id()] && x.op()->kind != Kind::product; };
  Values absorbers;
  std::ranges::copy_if(nodes, std::back_inserter(absorbers), [&](const Value& node) {
    return (node.op()->singular || node.op()->saturates) && std::ranges::any_of(node.operands(), is_infinite);
  });
  return absorbers;
}

Value zero_if_nan(const Value& x) { return where_op(equal_op(x, x), x, 0); }

}  // namespace weft
