#pragma once

#include <functional>

#include "weft/graph/ir/graph.hpp"

namespace weft {

/// Gives the value that stands for `node` in the new graph, or an empty value to have it copied. `operands` are
/// already in the new graph; a delay gets none, since its operand may come later.
using Rule = std::function<Value(const Value& node, const Values& operands)>;

/// Gives what the copy of `delay` should read in place of `operand`, which is already in the new graph.
using DelayRule = std::function<Value(const Value& delay, const Value& operand)>;

/// Rebuilds `roots` and what they depend on inside `target`, and returns the new roots. Every graph-to-graph pass but
/// autodiff is one rule for this function.
Values rewrite(const Values& roots, Graph& target, const Rule& rule = {}, const DelayRule& delay_rule = {});

/// A node like `node` in `target`, reading `operands`. Inputs and variables are matched by name.
Value copy_node(const Value& node, Graph& target, const Values& operands);

/// A rule that replaces each op that has a formula by the instructions that it stands for.
Value expand_formula(const Value& node, const Values& operands);

}  // namespace weft
