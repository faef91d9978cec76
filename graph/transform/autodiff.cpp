#include "weft/graph/transform/autodiff.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include <fmt/core.h>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/derivatives.hpp"

namespace weft {
namespace {

template <class Predicate>
Values filtered(const Values& nodes, Predicate keep) {
  Values kept;
  std::ranges::copy_if(nodes, std::back_inserter(kept), keep);
  return kept;
}

/// Marks the nodes where a gate, or an op that has saturated, may deliver a zero gradient to a slope that is infinite
/// or NaN. Plain relu nets have none, and so pay nothing for the rule that such a zero stays zero.
std::vector<bool> find_hazards(const Value& y, const Values& nodes) {
  const Graph graph = y.graph();
  const std::vector<bool> reached = upstream(graph, {y}, carries_gradient);
  const auto beneath = [&](Gate gate) {
    Values gated;
    for (const Value& node : nodes) {
      if (node.op()->gate == gate && reached[node.id()]) std::ranges::copy(node.operands(), std::back_inserter(gated));
    }
    return upstream(graph, gated);
  };
  const std::vector<bool> beneath_kink = beneath(Gate::kink);
  const std::vector<bool> beneath_choice = beneath(Gate::choice);
  const auto singular = downstream(graph, filtered(nodes, [](const Value& v) { return v.op()->singular; }));
  const auto from_data = downstream(graph, filtered(nodes, [](const Value& v) { return v.op() == input_op; }));

  const auto is_no_product = [](const Value& v) { return v.op()->kind != Kind::product; };
  const std::vector<bool> absorbed = upstream(graph, absorbers_of_infinity(nodes), is_no_product);
  const std::vector<bool> infinite = may_be_infinite(nodes);

  std::vector<bool> hazard(graph.size());
  for (NodeId id = 0; id < hazard.size(); ++id) {
    hazard[id] = (beneath_kink[id] && singular[id]) || (beneath_choice[id] && (singular[id] || from_data[id])) ||
                 (absorbed[id] && infinite[id] && is_no_product(graph.node(id)));
  }
  return hazard;
}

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
        hazard_(find_hazards(y, order)),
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

Values gradients_by(const Value& y, const Values& with_respect_to, const Values& order, bool per_row) {
  std::vector<IndependentVariable> variables;
  Values sources;
  for (const Value& v : with_respect_to) sources.push_back(variables.emplace_back(y, v).whole);
  ReversePass pass(y, sources, order, per_row);
  Values gradients;
  for (const IndependentVariable& variable : variables)
    gradients.push_back(variable.part_of(pass.gradient(variable.whole)));
  return gradients;
}

}  // namespace

bool carries_gradient(const Value& node) { return node.op()->gradient || node.op() == delay_op; }

Values differentiate(const Arg& y, const Values& with_respect_to) {
  return gradients_by(y, with_respect_to, evaluation_order({y}), false);
}

Values differentiate_rows(const Value& y, const Values& with_respect_to) {
  return gradients_by(y, with_respect_to, evaluation_order({y}), true);
}

Gradients differentiate(const Arg& loss) {
  const Values weights = filtered(dependencies({loss}, Kind::variable), [](const Value& variable) {
    return variable_of(variable).role == Variable::Role::weight;
  });
  const Values gradients = differentiate(loss, weights);
  Gradients by_name;
  for (std::size_t i = 0; i < weights.size(); ++i) by_name[weights[i].name()] = gradients[i];
  return by_name;
}

Value grad(const Arg& s, const Arg& v) {
  const Graph graph = s.graph();
  const Value whole = IndependentVariable(s, v).whole;
  if (!v.varies_over(Axes::time) && upstream(graph, dependencies({s}, Kind::delay))[whole.id()]) {
    throw Error("'grad' cannot follow a weight through prev", graph.place());
  }
  const auto same_step = [](const Value& node) { return node.op() != delay_op; };
  return gradients_by(s, {v}, evaluation_order({s}, same_step), true)[0];
}

}  // namespace weft
