#include "weft/models/training/objective.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "weft/graph/members.hpp"
#include "weft/graph/walk.hpp"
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

/// Each row's weight over the mean of all rows' weights, so that their scale does not change the rate.
Value relative_weight(Graph& graph, const std::vector<double>& weights) {
  const double total = std::reduce(weights.begin(), weights.end());
  if (!(total > 0) || std::ranges::min(weights) < 0) throw Error("row weights must be at least 0, and not all 0");
  const Value weight = graph.input(Dataset::weight_input, {}, Precision::float64);
  return convert(weight * (static_cast<double>(weights.size()) / total), graph.options().precision);
}

/// A value summed over the rows of one window of one batch.
struct Tally {
  /// `counts` is 1 for the rows that are scored, and 0 for the others.
  Tally(const Value& value, const Value& counts, const Data& data)
      : terms(broadcast(value, value.type().with(value.type().axes | Axes::data)) *
              convert(counts, value.type().precision)),
        rows(sum_over(broadcast(counts, counts.type().with(counts.type().axes | Axes::data)), Axes::data)) {
    Graph graph = value.graph();
    if (const auto weights = data.inputs.find(Dataset::weight_input); weights != data.inputs.end()) {
      terms = terms * convert(relative_weight(graph, weights->second), value.type().precision);
    }
  }

  [[nodiscard]] std::vector<Update> updates() const {
    Graph graph = terms.graph();
    const auto add_to = [&](const char* name, const Value& amount) {
      const Value variable = state(graph, name, Precision::float64);
      return Update{variable, variable + convert(amount, Precision::float64)};
    };
    return {add_to(Objective::total_variable, sum_over(terms, Axes::data)), add_to(Objective::rows_variable, rows)};
  }

  Value terms;
  Value rows;
};

/// The gradient of the mean over rows. Dividing last lets the compiler work through a batch in blocks.
Gradients mean_gradients(const Tally& loss, const std::vector<std::string>& names) {
  const Graph graph = loss.terms.graph();
  Values weights;
  for (const std::string& name : names) weights.push_back(graph.find(Kind::variable, name));
  const Values sums = differentiate(loss.terms, weights);
  const Value share = 1 / max(loss.rows, 1);
  Gradients gradients;
  for (std::size_t n = 0; n < names.size(); ++n)
    gradients[names[n]] = sums[n] * convert(share, sums[n].type().precision);
  return gradients;
}

}  // namespace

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
  const auto carries = [](const Value& node) {
    return node.op()->gradient || node.op() == delay_op || node.op()->simulate;
  };
  const std::vector<bool> reached = upstream(graph, {loss}, carries);
  std::erase_if(chosen, [&](const std::string& name) { return !reached[graph.find(Kind::variable, name).id()]; });
  if (chosen.empty() && stage.epochs > 0) {
    throw Error("there is nothing to train: the loss depends on no weight that this stage may change", loss.place());
  }
  return {chosen.begin(), chosen.end()};
}

Objective::Objective(const Value& loss, const Stage& stage, const Dataset& data, std::size_t members) {
  const Value monitor = stage.stop.monitor.empty() ? loss : stage.stop.monitor;
  require_one_number_per_row(loss, "a loss");
  require_one_number_per_row(monitor, "a monitor");
  GraphOptions options = loss.graph().options();
  options.members = members;
  Graph graph(options);
  const Values roots = select_members({loss, monitor}, graph, std::vector<std::size_t>(members));

  Value learnt = stage.burn_in == 0 ? graph.constant(1) : graph.step() >= static_cast<double>(stage.burn_in);
  Value scored = learnt;
  if (data.folds > 0) {
    const Value held_out = graph.input(Dataset::fold_input) == state(graph, fold_variable, options.precision);
    scored = scored * held_out;
    learnt = learnt * (1 - held_out);
  }

  const Tally tally(roots[0], learnt, data.training);
  const Gradients gradients = mean_gradients(tally, trained_weights(loss, stage));
  if (!gradients.empty())
    learn.updates = descend(stage.clip ? clip(gradients, *stage.clip) : gradients, stage.optimizer);
  std::ranges::copy(tally.updates(), std::back_inserter(learn.updates));
  score.updates = Tally(roots[1], scored, data.validation ? *data.validation : data.training).updates();
}

}  // namespace weft
