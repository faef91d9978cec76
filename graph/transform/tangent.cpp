#include "weft/graph/transform/tangent.hpp"

#include <set>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/autodiff.hpp"
#include "weft/graph/transform/derivatives.hpp"

namespace weft {
namespace {

/// It needs no rules of its own. An elementwise op has a diagonal Jacobian, so its gradient rule serves in both
/// directions, as does that of the largest element. Every other op is linear in each operand.
class ForwardPass {
 public:
  ForwardPass(const Value& y, const std::map<NodeId, Value>& seeds) : graph_(y.graph()), tangents_(graph_.size()) {
    Values sources;
    for (const auto& [id, seed] : seeds) {
      const IndependentVariable variable(y, graph_.node(id));
      add(tangents_[sources.emplace_back(variable.whole).id()], variable.widened(seed));
    }
    // Only reverse mode can tell whether a plant's result is used for its gradient, which it then refuses.
    if (!dependencies({y}, Kind::plant).empty()) differentiate(conform(y, y.type().with(Shape())), sources);

    const auto is_seeded = [&](const Value& node) { return !tangents_[node.id()].empty(); };
    const std::vector<bool> active =
        downstream(graph_, sources, [&](const Value& node) { return carries_gradient(node) || is_seeded(node); });
    const Values order = evaluation_order({y});
    for (const Value& node : absorbers_of_infinity(order)) absorbers_.insert(node.id());

    Values delays;
    for (const Value& node : order) {
      if (!active[node.id()] || is_seeded(node)) continue;
      if (node.op() == delay_op) {
        tangents_[delays.emplace_back(node).id()] = graph_.add_delay(type_of(node));
      } else if (node.op()->gradient) {
        tangents_[node.id()] = node.op()->kind == Kind::elementwise ? of_elementwise(node) : of_linear(node);
      }
    }
    for (const Value& node : delays) graph_.connect(tangents_[node.id()], (*this)(node.operands()[0]), node.delay());
  }

  Value operator()(const Value& node) {
    return tangents_[node.id()].empty() ? graph_.constant({0}, type_of(node)) : tangents_[node.id()];
  }

 private:
  [[nodiscard]] Type type_of(const Value& node) const {
    return node.type().with(node.type().axes | (graph_.axes() - Axes::data));
  }

  static void add(Value& total, const Value& share) { total = total.empty() ? share : add_op(total, share); }

  Value of_elementwise(const Value& node) {
    const Values x = node.operands();
    Value total;
    for (std::size_t slot = 0; slot < x.size(); ++slot) {
      const Value change = tangents_[x[slot].id()];
      const Value share = change.empty() ? Value() : node.op()->gradient(x, node, change).at(slot);
      if (share.empty()) continue;
      // What does not change adds nothing, even where the slope is infinite.
      add(total, broadcast(node.op()->singular ? where_op(equal_op(change, 0), 0, share) : share, type_of(node)));
    }
    if (total.empty() || !absorbers_.contains(node.id())) return total;
    return where_op(equal_op(node, node), zero_if_nan(total), total);
  }

  Value of_linear(const Value& node) {
    const Values x = node.operands();
    if (node.op()->kind == Kind::reduction && node.op()->reduction == Reduction::max) {
      return conform(node.op()->gradient(x, node, (*this)(x[0]))[0], type_of(node));
    }
    if (node.op()->kind != Kind::product) {
      Values changes;
      for (const Value& operand : x) changes.push_back((*this)(operand));
      return graph_.add(node.op(), type_of(node), changes, node.attributes());
    }
    Value total;
    if (const Value left = tangents_[x[0].id()]; !left.empty())
      add(total, graph_.add(node.op(), type_of(node), {left, x[1]}));
    if (const Value right = tangents_[x[1].id()]; !right.empty())
      add(total, graph_.add(node.op(), type_of(node), {x[0], right}));
    return total;
  }

  Graph graph_;
  Values tangents_;  // by node id; empty where it is zero
  std::set<NodeId> absorbers_;
};

}  // namespace

Value tangent(const Value& y, const std::map<NodeId, Value>& seeds) { return ForwardPass(y, seeds)(y); }

}  // namespace weft
