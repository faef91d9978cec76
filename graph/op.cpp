#include "weft/graph/op.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/graph.hpp"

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
  return graph.add(*this, type, values);
}

Op builtin(Op op) { return registry().emplace_back(std::move(op)); }
Op builtin(OpRecord record) { return builtin(Op(std::move(record))); }
const std::vector<Op>& builtin_ops() { return registry(); }

}  // namespace weft
