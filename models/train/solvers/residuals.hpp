#pragma once

#include "weft/graph/ir/graph.hpp"

namespace weft {

/// The vector r for which `loss` is sum(square(r)). The loss must be built of squares by sums, and by factors that do
/// not depend on `weights`.
Value residuals_of(const Value& loss, const Values& weights);

}  // namespace weft
