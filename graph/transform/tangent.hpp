#pragma once

#include <map>

#include "weft/graph/ir/graph.hpp"

namespace weft {

/// Forward-mode differentiation: how `y` changes as the nodes in `seeds` change at the rates given there. Seeds that
/// vary over members give as many directions at once. Unlike a gradient, it looks at no later step.
Value tangent(const Value& y, const std::map<NodeId, Value>& seeds);

}  // namespace weft
