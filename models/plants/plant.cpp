#include "weft/models/plants/plant.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include <fmt/format.h>

#include "weft/graph/core_ops.hpp"
#include "weft/graph/limits.hpp"
#include "weft/graph/random.hpp"

namespace weft {
namespace {

bool all_finite(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); });
}

}  // namespace

struct Plant::State {
  void simulate(std::span<const double> actions, std::span<double> outcomes) {
    std::unique_lock lock(mutex, std::defer_lock);
    if (!definition.concurrent) lock.lock();
    const std::size_t inputs = definition.inputs.size();
    const std::size_t outputs = definition.outputs.size();
    calls += actions.size() / inputs;
    const bool at_once = definition.simulate_all && all_finite(actions);
    if (at_once) definition.simulate_all(actions, outcomes);
    for (std::size_t row = 0; row < actions.size() / inputs; ++row) {
      const auto action = actions.subspan(row * inputs, inputs);
      const auto outcome = outcomes.subspan(row * outputs, outputs);
      if (!all_finite(action)) {  // training has diverged, and will say so
        std::ranges::fill(outcome, std::nan(""));
        continue;
      }
      if (!at_once) (definition.simulate ? definition.simulate : definition.simulate_all)(action, outcome);
      if (!all_finite(outcome)) {
        throw Failure(fmt::format("plant '{}' gave no finite outcome for the action ({})", definition.name,
                                  fmt::join(action, ", ")));
      }
    }
  }

  PlantDefinition definition;
  std::atomic<std::size_t> calls = 0;
  std::mutex mutex;
};

Plant::Plant(PlantDefinition definition) : state_(std::make_shared<State>()) {
  if (definition.inputs.empty() || definition.outputs.empty() || !(definition.simulate || definition.simulate_all)) {
    throw Error(fmt::format("plant '{}' needs inputs, outputs and a function", definition.name));
  }
  op_ = Op({.name = definition.name, .kind = Kind::plant, .simulate = std::bind_front(&State::simulate, state_)});
  state_->definition = std::move(definition);
}

const PlantDefinition& Plant::definition() const { return state_->definition; }
std::size_t Plant::calls() const { return state_->calls; }

Value Plant::operator()(const Arg& action) const {
  Graph graph = action.graph();
  if (action.shape() != Shape(definition().inputs.size())) {
    throw Error(fmt::format("plant '{}' takes shape ({}), not {}", definition().name, definition().inputs.size(),
                            to_string(action.shape())),
                graph.place());
  }
  const Type type{definition().outputs.size(), action.type().axes | Axes::data, Precision::float64};
  return convert(graph.add(op_, type, {convert(action, type.precision)}), action.type().precision);
}

std::vector<double> Plant::simulate(std::span<const double> actions) const {
  std::vector<double> outcomes(actions.size() / definition().inputs.size() * definition().outputs.size());
  state_->simulate(actions, outcomes);
  return outcomes;
}

Table Plant::draw(std::size_t rows, std::uint64_t seed, double low, double high) const {
  const std::size_t most = limits::elements / (definition().inputs.size() + definition().outputs.size());
  if (rows == 0 || rows > most) throw Error(fmt::format("from 1 to {} rows can be drawn, not {}", most, rows));
  Random random = Random(seed).fork("actions");
  std::vector<double> actions(rows * definition().inputs.size());
  for (double& element : actions) element = random.uniform(low, high);
  Table table({}, fmt::format("the data drawn from '{}'", definition().name));
  table.add(definition().inputs, actions);
  return complete(table);
}

Table Plant::complete(Table table, const std::vector<std::string>& columns) const {
  const std::vector<std::string> names = table.expand(columns.empty() ? definition().inputs : columns);
  if (names.size() != definition().inputs.size()) {
    throw Error(fmt::format("plant '{}' takes {} columns, not {}", definition().name, definition().inputs.size(),
                            names.size()));
  }
  std::vector<double> actions(table.rows() * names.size());
  for (std::size_t n = 0; n < names.size(); ++n) {
    const Table::Column& column = table.column(names[n]);
    for (std::size_t row = 0; row < table.rows(); ++row) actions[row * names.size() + n] = column.number(row);
  }
  table.add(definition().outputs, simulate(actions));
  return table;
}

}  // namespace weft
