#include "weft/ops/activations.hpp"

#include "weft/ops/arithmetic.hpp"
#include "weft/ops/custom.hpp"
#include "weft/ops/vectors.hpp"

namespace weft {

// An instruction of its own, because a row-by-row update spends much of its time waiting for it.
const Op sigmoid_op = builtin({
    .name = "sigmoid",
    .arity = 1,
    .instruction = Instruction::sigmoid,
    .gradient = [](const Values&, const Value& y, const Value& dy) { return Values{dy * (y * (1 - y))}; },
    .saturates = true,
});

const Op relu_op = builtin(elementwise({
    .name = "relu",
    .value = [](auto x) { return max(x, 0); },
    // Asking y rather than x means that x need not be kept.
    .gradient = [](auto, auto y, auto dy) { return where(y > 0, dy, 0); },
    .gate = Gate::kink,
    .singular = false,
}));

const Op softplus_op = builtin(elementwise({
    .name = "softplus",
    // log(1 + e^x), rearranged so that the exponential cannot overflow.
    .value = [](auto x) { return max(x, 0) + log1p(exp(-abs(x))); },
    // Stated directly: max and abs have kinks at 0, and softplus has none.
    .gradient = [](auto x, auto, auto dy) { return dy * sigmoid(x); },
    .singular = false,
    .saturates = true,
}));

Value sigmoid(const Arg& x) { return sigmoid_op(x); }
Value relu(const Arg& x) { return relu_op(x); }
Value silu(const Arg& x) { return x * sigmoid(x); }
Value softplus(const Arg& x) { return softplus_op(x); }

// Shifting all logits changes nothing, so the shift needs no gradient. With the largest at 0, exp cannot overflow.
Value softmax(const Arg& logits) {
  const Value odds = exp(logits - stop_gradient(largest(logits)));
  return odds / sum(odds);
}

Value log_sum_exp(const Arg& x) {
  const Value shift = stop_gradient(largest(x));
  return shift + log(sum(exp(x - shift)));
}

Value log_softmax(const Arg& logits) {
  const Value shifted = logits - stop_gradient(largest(logits));
  return shifted - log(sum(exp(shifted)));
}

}  // namespace weft
