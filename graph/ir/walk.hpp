#pragma once

#include <functional>

#include "weft/graph/ir/graph.hpp"

// Searches and orders. None recurses, so a graph's depth does not depend on the stack.
namespace weft {

/// Whether a search goes on through a node.
using Passes = std::function<bool(const Value&)>;

/// `roots` and all that they depend on, each after its operands. Only a delay may come before its operand.
Values evaluation_order(const Values& roots, const Passes& passes = {});

/// The same nodes as strongly connected components, each after those it reads. A component of several nodes is a
/// loop in time, and is in evaluation order itself.
std::vector<Values> components(const Values& roots);

/// Whether a component must be evaluated from the last step to the first, as the gradient of a loop is.
bool runs_backward(const Values& component);

/// Marks, by node id, `roots` and what they depend on.
std::vector<bool> upstream(const Graph& graph, const Values& roots, const Passes& passes = {});
/// Marks, by node id, `sources` and what depends on them.
std::vector<bool> downstream(const Graph& graph, const Values& sources, const Passes& passes = {});

/// The nodes of one kind that `roots` depend on, in order of creation.
Values dependencies(const Values& roots, Kind kind);

/// Whether any of `roots` depends on the order of the rows.
bool depends_on_time(const Values& roots);

/// Whether `roots` hold a sum over any of `axes`.
bool sums_over(const Values& roots, Axes axes);

/// Whether each row's results follow from that row and the steps before it, so that the data can be taken in parts.
bool is_causal(const Values& roots);

/// A path from `from` to `to` that crosses no delay; empty if there is none.
Values undelayed_path(const Value& from, const Value& to);

}  // namespace weft
