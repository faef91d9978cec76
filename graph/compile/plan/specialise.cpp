#include "weft/graph/compile/plan/specialise.hpp"

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/transform/rewrite.hpp"

namespace weft::compile {
namespace {

Value mask_like(const Value& x) {
  const Value mask = x.graph().input("compiler:mask", {}, {}, InputRole::padding_mask);
  return conform(mask, {.axes = x.type().axes - Axes::member, .precision = x.type().precision});
}

Value masked(const Value& x) { return x.varies_over(Axes::row) ? where_op(mask_like(x), x, 0) : x; }

/// A product is masked through its factors, so that it can still fuse with the sum into a matrix product.
Value masked_terms(const Value& terms, const Plan& plan) {
  if (terms.op()->kind != Kind::product) return masked(terms);
  Values factors = terms.operands();
  for (Value& factor : factors) {
    if (!factor.varies_over(Axes::row)) continue;
    factor = masked(factor);
    // The padding of a table repeats a real row, so one zero factor is enough. That of a record may grow without bound.
    if (plan.longest == 1) break;
  }
  return terms.graph().add(terms.op(), terms.type(), factors);
}

}  // namespace

Program specialise(const Program& program, const Plan& plan, const Geometry& geometry) {
  Graph graph(program.graph().options());
  const Rule rule = [&](const Value& node, const Values& x) -> Value {
    const Op op = node.op();
    if (op == delay_op && node.delay() <= -geometry.window) return graph.constant({0}, node.type());
    if (op == step_op && plan.longest == 1) return graph.constant({0}, node.type());
    if (op->kind == Kind::plant && geometry.masked) return graph.add(op, node.type(), {x[0], mask_like(x[0])});
    if (op != sum_op) return {};

    const Axes summed = x[0].type().axes - node.type().axes;
    if (geometry.masked && overlap(summed, Axes::data)) return graph.add(op, node.type(), {masked_terms(x[0], plan)});
    const auto number = uniform_constant(x[0]);
    if (number && summed == Axes::data && geometry.window == 1 && node.shape() == x[0].shape()) {
      return graph.constant({*number * static_cast<double>(plan.batch)}, node.type());
    }
    return {};
  };
  const DelayRule mask_advance = [&](const Value& delay, const Value& operand) {
    return geometry.masked && delay.delay() < 0 ? masked(operand) : operand;
  };
  return program.with_roots(rewrite(program.roots(), graph, rule, mask_advance)).simplified();
}

}  // namespace weft::compile
