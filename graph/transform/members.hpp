#pragma once

#include <span>

#include "weft/graph/transform/rewrite.hpp"

// Moving values between graphs that have different numbers of members.
namespace weft {

/// Like `rewrite`, but each node varies over the members of `target` if its operands there do. `leaves` supplies the
/// variables, and any inputs that are not to be copied.
Values transplant(const Values& roots, Graph& target, const std::function<Value(const Value& leaf)>& leaves);

/// `root` once more in its own graph, with `x` in place of its only input.
Value substitute(const Value& root, const Value& x);

/// `variable` with the values of `members` alone, as `target` would hold it.
Variable members_of(Variable variable, std::span<const std::size_t> members, const Graph& target);

/// Copies `roots` into `target`, whose member n is member `members[n]` of their graph.
Values select_members(const Values& roots, Graph& target, std::span<const std::size_t> members);

}  // namespace weft
