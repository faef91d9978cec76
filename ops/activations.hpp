#pragma once

#include "weft/graph/ir/value.hpp"

namespace weft {

/// For code that looks for these ops in a graph.
extern const Op sigmoid_op, relu_op;

Value sigmoid(const Arg& x);
Value relu(const Arg& x);
/// x * sigmoid(x).
Value silu(const Arg& x);
Value softplus(const Arg& x);
Value softmax(const Arg& logits);
Value log_softmax(const Arg& logits);
Value log_sum_exp(const Arg& x);

}  // namespace weft
