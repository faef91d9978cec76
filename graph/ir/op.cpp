#include "weft/graph/ir/op.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/ir/graph.hpp"

namespace weft {
namespace {

std::vector<Op>& registry() {
  static std::vector<Op> ops;
  return ops;
}

}  // namespace

Value Op::apply(const std::vector<Operand>& operands) const {
  const auto first = std::ranges::find_if(operands, [](const Operand& operand) { return !operand.value.empty(); });
  if (first == operands.end()) throw Error(fmt::format("'{}' needs at least one value of a graph", record_->name));

  Graph graph = first->value.graph();
  Type type = first->value.type();
  Values values;
  for (const auto& [value, number] : operands) {
    values.push_back(value.empty() ? graph.constant({number}, {.precision = type.precision}) : value);
    const Type other = values.back().type();
    if (type.shape.size() == 1 && other.shape != Shape()) type.shape = other.shape;
    type.axes = type.axes | other.axes;
  }
  Value result = graph.add(*this, type, values);
  // A formula that is not elementwise is refused at the line that first uses it.
  if (record_->formula && !is_builtin(*this)) trace_formula(result);
  return result;
}

Op builtin(Op op) { return registry().emplace_back(std::move(op)); }
Op builtin(OpRecord record) { return builtin(Op(std::move(record))); }
const std::vector<Op>& builtin_ops() { return registry(); }

bool is_builtin(const Op& op) { return std::ranges::count(builtin_ops(), op) != 0; }

Value trace_formula(const Value& node) {
  Graph scratch({.precision = node.type().precision});
  scratch.set_place(node.place());
  Values arguments;
  for (const Value& operand : node.operands()) {
    arguments.push_back(scratch.input(std::to_string(arguments.size()), operand.shape(), operand.type().precision));
  }
  return node.op()->formula(arguments);
}

}  // namespace weft
