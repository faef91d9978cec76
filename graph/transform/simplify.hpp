#pragma once

#include "weft/graph/ir/graph.hpp"

namespace weft {

/// Copies `roots` into `target` with constants folded, repeated work merged and unused nodes dropped. No rewrite
/// changes a result, even at NaN or infinity: `0 * x` and `x - x` stay as they are.
Values simplify(const Values& roots, Graph& target);

}  // namespace weft
