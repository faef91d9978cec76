#include "weft/ops/custom.hpp"

#include <fmt/core.h>

#include "weft/graph/ir/graph.hpp"

namespace weft {

namespace {

/// `rule`, which now refuses to mix the elements of its operands: all passes take each element to stand alone.
template <class Rule>
Rule only_elementwise(Rule rule, const std::string& name) {
  return [rule = std::move(rule), name](const Values& x, const auto&... more) {
    const Graph graph = x[0].graph();
    const NodeId first = graph.size();
    auto result = rule(x, more...);
    for (NodeId id = first; id < graph.size(); ++id) {
      const Op op = graph.node(id).op();
      if (op->kind == Kind::elementwise || op->kind == Kind::constant) continue;
      throw Error(fmt::format("'{}' may use only elementwise ops, and '{}' is none", name, op->name), graph.place(),
                  "write it as a plain function of values");
    }
    return result;
  };
}

}  // namespace

Op elementwise(Elementwise definition) {
  if (definition.gradient.arity != definition.value.arity) {
    throw Error(fmt::format("'{}' needs a gradient rule that takes its {} operand(s), then y and dy", definition.name,
                            definition.value.arity));
  }
  return Op({.name = definition.name,
             .arity = definition.value.arity,
             .formula = only_elementwise(std::move(definition.value.call), definition.name),
             .gradient = only_elementwise(std::move(definition.gradient.call), definition.name),
             .gate = definition.gate,
             .singular = definition.singular,
             .saturates = definition.saturates});
}

}  // namespace weft
