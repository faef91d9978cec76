#include "weft/ops/losses.hpp"

#include "weft/ops/activations.hpp"
#include "weft/ops/arithmetic.hpp"
#include "weft/ops/vectors.hpp"

namespace weft {
namespace {

Value residual(const char* loss, const Value& a, const Value& b) {
  require_same_shape(loss, a, b);
  return a - b;
}

}  // namespace

Value sse(const Arg& a, const Arg& b) { return sum(square(residual("sse", a, b))); }
Value mse(const Arg& a, const Arg& b) { return mean(square(residual("mse", a, b))); }
Value mae(const Arg& a, const Arg& b) { return mean(abs(residual("mae", a, b))); }

Value huber(const Arg& a, const Arg& b, double threshold) {
  if (!(threshold > 0)) throw Error("the threshold of 'huber' must be positive", a.graph().place());
  const Value difference = residual("huber", a, b);
  const Value inner = max(min(difference, threshold), -threshold);
  return mean(inner * (difference - 0.5 * inner));
}

Value cross_entropy(const Arg& logits, const Arg& probabilities) {
  require_same_shape("cross_entropy", logits, probabilities);
  if (logits.width() == 1) {
    throw Error("'cross_entropy' needs one logit for each class, so at least two", logits.graph().place(),
                "for a column p of 0 and 1, pass concat(1 - p, p)");
  }
  return -sum(probabilities * log_softmax(logits));
}

}  // namespace weft
