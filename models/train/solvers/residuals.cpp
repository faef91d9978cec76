#include "weft/models/train/solvers/residuals.hpp"

#include "weft/graph/ir/walk.hpp"
#include "weft/ops/ops.hpp"

namespace weft {

Value residuals_of(const Value& loss, const Values& weights) {
  const std::vector<bool> varies = downstream(loss.graph(), weights);
  std::vector<Arg> residuals;
  // Each stands for the sum of factor * term over their elements.
  std::vector<std::pair<Value, Value>> pending{
      {loss, loss.graph().constant({1}, {.precision = loss.type().precision})}};
  while (!pending.empty()) {
    const auto [term, factor] = pending.back();
    pending.pop_back();
    const Values x = term.operands();
    const Op op = term.op();
    const auto is_fixed = [&](std::size_t slot) { return !varies[x[slot].id()]; };
    // An operand of one element stands for each element of the term.
    const auto descend_to = [&, &whole = term](const Value& operand, const Value& by) {
      pending.emplace_back(operand, broadcast(by, {whole.op() == sum_op ? by.shape() : whole.shape(), by.type().axes,
                                                   operand.type().precision}));
    };
    if (op == square_op && !term.shape().is_matrix) {
      residuals.emplace_back(convert(sqrt(factor) * x[0], loss.type().precision));
    } else if (op == add_op) {
      descend_to(x[1], factor);
      descend_to(x[0], factor);
    } else if (op == multiply_op && (is_fixed(0) || is_fixed(1))) {
      descend_to(x[is_fixed(0) ? 1 : 0], factor * x[is_fixed(0) ? 0 : 1]);
    } else if (op == divide_op && is_fixed(1)) {
      descend_to(x[0], factor / x[1]);
    } else if (op == copy_op || (op == sum_op && x[0].type().axes == term.type().axes)) {
      descend_to(x[0], op == sum_op ? sum(factor) : factor);
    } else {
      throw Error("Levenberg-Marquardt needs a loss that is a sum of mse, sse and squared terms", term.place(),
                  "use optimizer = \"lbfgs\" for this one");
    }
  }
  const Value joined = concat(residuals);
  return broadcast(joined, joined.type().with(joined.type().axes | Axes::data));
}

}  // namespace weft
