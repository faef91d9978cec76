#include "weft/graph/autodiff.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include <fmt/core.h>

#include "weft/graph/core_ops.hpp"
#include "weft/graph/walk.hpp"

namespace weft {
namespace {

template <class Predicate>
Values filtered(const Values& nodes, Predicate keep) {
  Values kept;
  std::ranges::copy_if(nodes, std::back_inserter(kept), keep);
  return kept;
}

/// Marks the nodes where a gate may deliver a zero gradient to a slope that is infinite or NaN. Plain relu nets have
/// none, and so pay nothing for the rule that such a zero stays zero.
std::vector<bool> find_hazards(const Graph& graph, const Values& nodes) {
  const auto beneath = [&](Gate gate) {
    Values gated;
    for (const Value& node : nodes) {
      if (node.op()->gate == gate) std::ranges::copy(node.operands(), std::back_inserter(gated));
    }
    return upstream(graph, gated);
  };
  const std::vector<bool> beneath_kink = beneath(Gate::kink);
  const std::vector<bool> beneath_choice = beneath(Gate::choice);
  const auto singular = downstream(graph, filtered(nodes, [](const Value& v) { return v.op()->singular; }));
  const auto from_data = downstream(graph, filtered(nodes, [](const Value& v) { return v.op() == input_op; }));

  std::vector<bool> hazard(graph.size());
  for (NodeId id = 0; id < hazard.size(); ++id) {
    hazard[id] = (beneath_kink[id] && singular[id]) || (beneath_choice[id] && (singular[id] || from_data[id]));
  }
  return hazard;
}

Value zero_if_nan(const Value& x) { return where_op(equal_op(x, x), x, 0); }

Value zero_unless_finite(const Value& x) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return where_op(equal_op(x, infinity), 0, where_op(equal_op(x, -infinity), 0, zero_if_nan(x)));
}

class ReversePass {
 public:
  /// With `per_row`, nothing is summed over rows and nothing flows back in time.
  ReversePass(const Value& y, const Values& sources, const Values& order, bool per_row)
      : graph_(y.graph()),
        row_axes_(per_row ? y.type().axes : Axes::none),
        active_(downstream(graph_, sources)),
        hazard_(find_hazards(graph_, order)),
        adjoint_(graph_.size()) {
    if (y.width() != 1) {
      throw Error(fmt::format("only a scalar can be differentiated, and this has shape {}", to_string(y.shape())),
                  graph_.place(), "sum it first");
    }
    const Place callers_place = graph_.place();
    accumulate(y, graph_.constant({1}, y.type()));

    // The gradient of a delay is an advance. In a loop it is needed before the adjoint that it reads exists.
    const std::vector<bool> reached = upstream(graph_, {y}, carries_gradient);
    std::vector<std::pair<Value, Value>> advances;
    for (const Value& node : order) {
      if (per_row || node.op() != delay_op || !active_[node.id()] || !reached[node.id()]) continue;
      advances.emplace_back(node, graph_.add_delay(node.type()));
      accumulate(node.operands()[0], advances.back().second);
    }
    for (const Value& node : std::views::reverse(order)) propagate(node);
    for (const auto& [node, advance] : advances) graph_.connect(advance, gradient(node), -node.delay());
    graph_.set_place(callers_place);
  }

  Value gradient(const Value& node) {
    return adjoint_[node.id()].empty() ? graph_.constant({0}, adjoint_type(node)) : adjoint_[node.id()];
  }

  Values gradients(Values nodes) {
    for (Value& node : nodes) node = gradient(node);
    return nodes;
  }

 private:
  [[nodiscard]] Type adjoint_type(const Value& node) const { return node.type().with(node.type().axes | row_axes_); }

  void accumulate(const Value& node, const Value& share) {
    const Value fitted = conform(share, adjoint_type(node));
    Value& total = adjoint_[node.id()];
    total = total.empty() ? fitted : add_op(total, fitted);
  }

  void propagate(const Value& node) {
    const Value dy = adjoint_[node.id()];
    const Values operands = node.operands();
    if (dy.empty() || std::ranges::none_of(operands, [&](const Value& x) { return active_[x.id()]; })) return;
    if (node.op()->kind == Kind::plant) {
      throw Error(fmt::format("a gradient reaches the plant '{}', which has none", node.op()->name), node.place(),
                  "write distal(plant(a), forward(a)) to borrow a forward model's");
    }
    if (!node.op()->gradient) return;

    graph_.set_place(node.place());
    const Values shares = shares_of(node, operands, dy);
    for (std::size_t slot = 0; slot < operands.size(); ++slot) {
      if (active_[operands[slot].id()] && !shares.at(slot).empty()) accumulate(operands[slot], shares[slot]);
    }
  }

  [[nodiscard]] Values shares_of(const Value& node, Values operands, const Value& dy) const {
    const Op op = node.op();
    if (!hazard_[node.id()] || op->gate != Gate::none) return op->gradient(operands, node, dy);

    if (op->kind == Kind::product) {
      // An element that is not finite spoils the whole result. Either that result is discarded, and zero is the right
      // gradient, or it reaches the loss, and shows there.
      for (Value& operand : operands) {
        if (hazard_[operand.id()]) operand = zero_unless_finite(operand);
      }
    }
    Values shares = op->gradient(operands, node, dy);
    for (Value& share : shares) {
      // Testing the share too, and not dy alone, keeps second derivatives right where dy is zero by chance.
      if (op->kind == Kind::elementwise && !share.empty() && !share.is(dy)) {
        share = where_op(equal_op(dy, 0), zero_if_nan(share), share);
      }
    }
    return shares;
  }

  Graph graph_;
  Axes row_axes_;
  std::vector<bool> active_;  // depends on one of the sources
  std::vector<bool> hazard_;
  Values adjoint_;
};

}  // namespace

bool carries_gradient(const Value& node) { return node.op()->gradient || node.op() == delay_op; }

Values differentiate(const Arg& y, const Values& with_respect_to) {
  return ReversePass(y, with_respect_to, evaluation_order({y}), false).gradients(with_respect_to);
}

Values differentiate_rows(const Value& y, const Values& with_respect_to) {
  return ReversePass(y, with_respect_to, evaluation_order({y}), true).gradients(with_respect_to);
}

Gradients differentiate(const Arg& loss) {
  const Values weights = filtered(dependencies({loss}, Kind::variable), [](const Value& variable) {
    return variable.graph().variable(variable.name()).role == Variable::Role::weight;
  });
  const Values gradients = differentiate(loss, weights);
  Gradients by_name;
  for (std::size_t i = 0; i < weights.size(); ++i) by_name[weights[i].name()] = gradients[i];
  return by_name;
}

Value grad(const Arg& s, const Arg& v) {
  const Graph graph = s.graph();
  const auto same_step = [](const Value& node) { return node.op() != delay_op; };
  if (v.op() == slice_op) {
    // `s` may read these elements through the whole vector, or through another slice of it.
    const auto begin = static_cast<std::size_t>(v.attributes()[0]);
    return slice(grad(s, v.operands()[0]), begin, begin + v.width());
  }
  if (v.graph() != graph || !upstream(graph, {s}, same_step)[v.id()]) {
    throw Error("the first argument of 'grad' does not depend on the second", graph.place(),
                "give the second a name, and use that name in both");
  }
  if (!v.varies_over(Axes::time) && !dependencies({s}, Kind::delay).empty()) {
    throw Error("'grad' cannot follow a weight through prev", graph.place());
  }
  return ReversePass(s, {v}, evaluation_order({s}, same_step), true).gradient(v);
}

}  // namespace weft
