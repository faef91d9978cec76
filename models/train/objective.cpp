#include "weft/models/train/objective.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/members.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

void require_one_number_per_row(const Value& value, const char* what) {
  if (value.width() == 1) return;
  throw Error(fmt::format("{} must be one number for each row, and this has shape {}", what, to_string(value.shape())),
              value.place(), "use mse, sse or sum");
}

Value state(Graph& graph, const char* name, Precision precision) {
  return graph.add({name, {.axes = graph.axes() - Axes::data, .precision = precision}, Variable::Role::state, {0}});
}

/// Each row's weight over the mean of those that are not 0, so that their scale does not change the rate.
Value relative(const Value& weight, const std::vector<double>& weights) {
  const double total = std::reduce(weights.begin(), weights.end());
  if (!(total > 0) || std::ranges::min(weights) < 0) throw Error("row weights must be at least 0, and not all 0");
  return weight * (static_cast<double>(std::ssize(weights) - std::ranges::count(weights, 0)) / total);
}

/// `counts` is 1 for the rows that are scored, and 0 for the others.
Tally tally_of(const Value& value, Value counts, const Data& data) {
  const auto for_each_row = [](const Value& x) { return broadcast(x, x.type().with(x.type().axes | Axes::data)); };
  const Precision precision = value.type().precision;
  Value terms = for_each_row(value) * convert(counts, precision);
  if (const auto weights = data.inputs.find(Dataset::weight_input); weights != data.inputs.end()) {
    const Value weight = value.graph().input(Dataset::weight_input, {}, Precision::float64);
    terms = terms * convert(relative(weight, weights->second), precision);
    counts = counts * convert(weight > 0, counts.type().precision);
  }
  return {terms, sum_over(for_each_row(counts), Axes::data)};
}

}  // namespace

Plan Tally::plan(const Order& order, std::size_t window) const {
  constexpr std::size_t records_side_by_side = 64;
  return is_causal({terms}) ? Plan::over(order, records_side_by_side, window) : Plan::over(order, all, 0);
}

std::vector<Update> Tally::updates() const {
  Graph graph = terms.graph();
  const auto add_to = [&](const char* name, const Value& amount) {
    const Value variable = state(graph, name, Precision::float64);
    return Update{variable, variable + convert(amount, Precision::float64)};
  };
  return {add_to(total_variable, sum_over(terms, Axes::data)), add_to(rows_variable, rows)};
}

std::vector<std::string> trained_weights(const Value& loss, const Stage& stage) {
  const Graph graph = loss.graph();
  const auto is_frozen = [&](const std::string& name) { return graph.variable(name).role == Variable::Role::frozen; };
  std::set<std::string> chosen;
  for (const std::string& name : graph.weights()) {
    if (stage.train.empty() && !is_frozen(name)) chosen.insert(name);
  }
  for (const std::string& pattern : stage.train) {
    for (const std::string& name : graph.weights(pattern)) {
      // A frozen net is released only by its name, so that "*.bias" does not spoil a loaded model.
      if (!is_frozen(name) || !pattern.starts_with('*')) chosen.insert(name);
    }
  }
  for (const std::string& pattern : stage.freeze) {
    for (const std::string& name : graph.weights(pattern)) chosen.erase(name);
  }

  // Weights that no gradient reaches are left out, so that decay does not move them.
  const auto carries = [](const Value& node) { return carries_gradient(node) || node.op()->kind == Kind::plant; };
  const std::vector<bool> reached = upstream(graph, {loss}, carries);
  std::erase_if(chosen, [&](const std::string& name) { return !reached[graph.find(Kind::variable, name).id()]; });
  if (chosen.empty() && stage.epochs > 0) {
    throw Error("there is nothing to train: the loss depends on no weight that this stage may change", loss.place());
  }
  return {chosen.begin(), chosen.end()};
}

Objective::Objective(const Value& row_loss, const Stage& stage, const Dataset& data, std::size_t members)
    : graph({row_loss.graph().options().precision, row_loss.graph().options().seed, members}) {
  const Value row_monitor = stage.stop.monitor.empty() ? row_loss : stage.stop.monitor;
  require_one_number_per_row(row_loss, "a loss");
  require_one_number_per_row(row_monitor, "a monitor");
  const Values roots = select_members({row_loss, row_monitor}, graph, std::vector<std::size_t>(members));
  for (const std::string& name : trained_weights(row_loss, stage)) weights.push_back(graph.find(Kind::variable, name));

  Value learnt = stage.burn_in == 0 ? graph.constant(1) : graph.step() >= static_cast<double>(stage.burn_in);
  Value scored = learnt;
  if (data.folds > 0) {
    if (sums_over(roots, Axes::row))
      throw Error("a loss that sums over rows would read the rows that 'folds' holds out");
    const Value held_out = graph.input(Dataset::fold_input) == state(graph, fold_variable, graph.options().precision);
    scored = scored * held_out;
    learnt = learnt * (1 - held_out);
  }
  loss = tally_of(roots[0], learnt, data.training);
  monitor = tally_of(roots[1], scored, data.validation ? *data.validation : data.training);
}

}  // namespace weft
