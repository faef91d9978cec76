#pragma once

#include "weft/graph/ir/op.hpp"

namespace weft {

void check_shape(Shape shape, const Place& place);

/// Throws unless the node is well formed. Back ends rely on this alone to stay in bounds, for loaded graphs too.
void check_node(const Op& op, const Type& type, const Values& operands, const NodeAttributes& attributes,
                const Place& place);

}  // namespace weft
