#pragma once

#include "weft/graph/ir/value.hpp"

// The loss of one row. Both operands must have the same shape: broadcasting here would hide a mistake.
namespace weft {

/// The sum, and the mean, of squared differences.
Value sse(const Arg& a, const Arg& b);
Value mse(const Arg& a, const Arg& b);
/// The mean absolute difference.
Value mae(const Arg& a, const Arg& b);
/// The mean of d^2 / 2 for differences d within `threshold`, and of its tangent beyond.
Value huber(const Arg& a, const Arg& b, double threshold = 1);
Value cross_entropy(const Arg& logits, const Arg& probabilities);

}  // namespace weft
