#include "weft/models/core/plants/plant.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <mutex>

#include <fmt/format.h>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/random.hpp"

namespace weft {
namespace {

bool all_finite(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); });
}

/// The latest actions that have not failed, each followed by its outcome.
class Precedents {
 public:
  void add(std::span<const double> action, std::span<const double> outcome) {
    constexpr std::size_t most = 1024;
    const std::lock_guard lock(mutex_);
    if (rows_.size() == most) rows_.pop_front();
    std::ranges::copy(outcome, std::back_inserter(rows_.emplace_back(action.begin(), action.end())));
  }

  void copy_nearest(std::span<const double> action, std::span<double> outcome) const {
    const std::lock_guard lock(mutex_);
    std::vector<double> distances(rows_.size());
    for (std::size_t n = 0; n < action.size(); ++n) {
      const auto [low, high] = std::ranges::minmax(rows_, {}, [&](const auto& row) { return row[n]; });
      for (std::size_t row = 0; row < rows_.size() && high[n] > low[n]; ++row)
        distances[row] += std::pow((rows_[row][n] - action[n]) / (high[n] - low[n]), 2);
    }
    const auto& nearest = *(rows_.begin() + (std::ranges::min_element(distances) - distances.begin()));
    std::ranges::copy(std::span(nearest).last(outcome.size()), outcome.begin());
  }

 private:
  mutable std::mutex mutex_;
  std::deque<std::vector<double>> rows_;
};

}  // namespace

struct Plant::State {
  /// Returns the rows that have failed.
  std::vector<std::size_t> simulate(std::span<const double> actions, std::span<double> outcomes) {
    std::unique_lock lock(mutex, std::defer_lock);
    if (!definition.concurrent) lock.lock();
    const std::size_t inputs = definition.inputs.size();
    const std::size_t outputs = definition.outputs.size();
    calls += actions.size() / inputs;
    std::vector<std::size_t> failed;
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
      if (all_finite(outcome)) {
        if (definition.is_builtin && has_answered) continue;  // it never fails, and is too quick for this to be free
        precedents.add(action, outcome);
        has_answered = true;
      } else {
        std::ranges::fill(outcome, std::nan(""));
        failed.push_back(row);
      }
    }
    failures += failed.size();
    if (!has_answered && !failed.empty()) {
      throw Failure(fmt::format("plant '{}' gave no finite outcome for the action ({}), or for any other",
                                definition.name, fmt::join(actions.subspan(failed[0] * inputs, inputs), ", ")));
    }
    return failed;
  }

  void simulate_in_graph(std::span<const double> actions, std::span<double> outcomes) {
    const std::size_t inputs = definition.inputs.size();
    const std::size_t outputs = definition.outputs.size();
    for (const std::size_t row : simulate(actions, outcomes))
      precedents.copy_nearest(actions.subspan(row * inputs, inputs), outcomes.subspan(row * outputs, outputs));
  }

  PlantDefinition definition;
  std::atomic<std::size_t> calls = 0;
  std::atomic<std::size_t> failures = 0;
  std::atomic<bool> has_answered = false;
  Precedents precedents;
  std::mutex mutex;
};

Plant::Plant(PlantDefinition definition) : state_(std::make_shared<State>()) {
  if (definition.inputs.empty() || definition.outputs.empty() || !(definition.simulate || definition.simulate_all)) {
    throw Error(fmt::format("plant '{}' needs inputs, outputs and a function", definition.name));
  }
  op_ = Op(
      {.name = definition.name, .kind = Kind::plant, .simulate = std::bind_front(&State::simulate_in_graph, state_)});
  state_->definition = std::move(definition);
}

const PlantDefinition& Plant::definition() const { return state_->definition; }
std::size_t Plant::calls() const { return state_->calls; }
std::size_t Plant::failures() const { return state_->failures; }

void Plant::confirm() const {
  if (definition().confirm) definition().confirm();
}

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
  const std::vector<double> outcomes = simulate(actions);
  table.add(definition().outputs, outcomes);
  std::vector<std::size_t> answered;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!std::isnan(outcomes[row * definition().outputs.size()])) answered.push_back(row);
  }
  return answered.size() == table.rows() ? table : table.only(answered);
}

namespace {

std::vector<PlantDefinition>& builtin_definitions() {
  static std::vector<PlantDefinition> definitions;
  return definitions;
}

}  // namespace

BuiltinPlants::BuiltinPlants(const std::vector<PlantDefinition>& plants) {
  for (PlantDefinition plant : plants) {
    plant.concurrent = plant.is_builtin = true;
    builtin_definitions().push_back(std::move(plant));
  }
}

Plant builtin_plant(const std::string& name) {
  std::vector<std::string> known;
  for (const PlantDefinition& plant : builtin_definitions()) {
    if (plant.name == name) return Plant(plant);
    known.push_back(plant.name);
  }
  throw Error(fmt::format("there is no built-in plant '{}'", name), {}, suggest(name, known));
}

}  // namespace weft
