#include "weft/models/core/model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/random.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/members.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

Value admitted(const Inversion& inversion, const Value& action) {
  return inversion.space ? inversion.space->admit(action, inversion.feasible) : action;
}

/// Every value of the graph that a model refers to.
std::vector<Value*> values_in(ModelParts& model) {
  std::vector<Value*> places;
  for (Prediction& prediction : model.predictions) places.push_back(&prediction.value);
  if (model.inversion)
    std::ranges::copy_if(model.inversion->functions(), std::back_inserter(places),
                         [](const Value* f) { return !f->empty(); });
  return places;
}

ModelParts with_own_graph(ModelParts parts) {
  const Graph shared = std::exchange(parts.graph, parts.graph.clone());
  for (Value* value : values_in(parts)) {
    if (value->graph() != shared) throw Error("a prediction of the model is a value of another graph");
    *value = parts.graph.node(value->id());
  }
  return parts;
}

}  // namespace

Model::Model(const Model& other) : ModelParts(with_own_graph(other)) {}

Model Model::predicting(std::vector<Prediction> others) const {
  ModelParts parts = static_cast<const ModelParts&>(*this);
  parts.predictions = std::move(others);
  return Model(with_own_graph(std::move(parts)));
}

std::vector<std::string> Model::input_columns() const {
  std::vector<std::string> columns;
  for (const Value& input : predictions.empty() ? Values() : dependencies(outputs(), Kind::input)) {
    if (!is_measurement(input)) std::ranges::copy(group_of(input).columns(), std::back_inserter(columns));
  }
  return columns;
}

std::vector<std::string> Model::output_columns() const {
  std::vector<std::string> columns;
  for (const Prediction& own : predictions) std::ranges::copy(group(own.group).columns(), std::back_inserter(columns));
  return columns;
}

std::map<std::string, double> Model::standard_errors() const {
  if (history.empty() || graph.options().members > 1) return {};
  return history.back().members[0].standard_errors;
}

std::optional<std::size_t> Model::plant_calls() const {
  return inversion && inversion->plant ? std::optional(inversion->plant_calls) : std::nullopt;
}

void Model::confirm_plants() const {
  for (const Plant& plant : plants) plant.confirm();
  if (inversion && inversion->plant) inversion->plant->confirm();
}

std::uint64_t Model::digest(const Table& table) const {
  constexpr std::size_t sampled = 1000;
  Random hash(table.rows());
  for (const Group& own : groups) {
    for (const std::string& name : own.columns()) {
      if (!table.has(name)) continue;
      const Table::Column& column = table.column(name);
      for (std::size_t row = 0; row < table.rows(); row += 1 + table.rows() / sampled) {
        hash = column.has_number(row) ? hash.fork(std::bit_cast<std::uint64_t>(column.number(row)))
                                      : hash.fork(column.has_label(row) ? column.label(row) : "");
      }
    }
  }
  return hash.bits();
}

const Group& Model::group(const std::string& name) const {
  std::vector<std::string> known;
  for (const Group& candidate : groups) {
    if (candidate.name == name) return candidate;
    known.push_back(candidate.name);
  }
  throw Error(fmt::format("there is no group of columns '{}'", name), {}, suggest(name, known));
}

const Group& Model::group_of(const Value& input) const {
  return group(input.name().substr(is_measurement(input) ? measurement_prefix.size() : 0));
}

Model Model::with_members(std::span<const std::size_t> members) const {
  GraphOptions options = graph.options();
  if (std::ranges::any_of(members, [&](std::size_t member) { return member >= options.members; })) {
    throw Error(fmt::format("the model has only {} members", options.members));
  }
  options.members = members.size();
  Model result(static_cast<const ModelParts&>(*this));
  result.graph = Graph(options);
  result.history.clear();
  for (const Variable& variable : graph.variables()) result.graph.add(members_of(variable, members, result.graph));

  const std::vector<Value*> places = values_in(result);
  Values roots;
  for (const Value* place : places) roots.push_back(*place);
  roots = select_members(roots, result.graph, members);
  for (std::size_t n = 0; n < roots.size(); ++n) *places[n] = roots[n];

  for (const History& stage : history) {
    result.history.push_back({stage.stage, {}, stage.compile_seconds, stage.run_seconds});
    for (const std::size_t member : members) result.history.back().members.push_back(stage.members.at(member));
  }
  return result;
}

std::vector<std::size_t> Model::sound_members() const {
  std::vector<std::size_t> members;
  for (std::size_t member = 0; member < graph.options().members; ++member) {
    const auto lost_it = [&](const History& stage) { return std::isnan(stage.members.at(member).score); };
    if (std::ranges::none_of(history, lost_it)) members.push_back(member);
  }
  if (members.empty()) throw Divergence("every member diverged in one stage or another; lower the rate");
  return members;
}

std::size_t Model::best_of(const std::vector<std::size_t>& members) const {
  return std::ranges::min(
      members, {}, [&](std::size_t member) { return history.empty() ? 0 : history.back().members[member].score; });
}

std::vector<std::size_t> Model::trimmed(std::vector<std::size_t> members) const {
  const auto loss = [&](std::size_t member) {
    return history.empty() || history.back().members[member].curve.empty()
               ? 0
               : history.back().members[member].curve.back().loss;
  };
  const double least = loss(std::ranges::min(members, {}, loss));
  std::erase_if(members, [&](std::size_t member) { return loss(member) > least + 3 * std::abs(least); });
  return members;
}

Model Model::ready(std::size_t warmup) const {
  if (predictions.empty()) throw Error("the model predicts nothing", {}, "give its model file a [predict] table");
  Model copy = with_members(sound_members());
  if (!copy.graph.find(Kind::variable, warmup_variable).empty()) {
    copy.graph.assign(warmup_variable, {static_cast<double>(warmup)});
  }
  return copy;
}

Values Model::means() const {
  const auto members = static_cast<double>(graph.options().members);
  Values results;
  for (const auto& [name, value] : predictions) {
    const Value exact = broadcast(value, {value.shape(), value.type().axes | Axes::data, Precision::float64});
    const Value mean =
        group(name).to_user(value.varies_over(Axes::member) ? sum_over(exact, Axes::member) / members : exact);
    results.push_back(inversion && inversion->action == name ? admitted(*inversion, mean) : mean);
  }
  return results;
}

Value scaled_input(const Group& group, Graph graph) {
  return group.to_scaled(graph.input(group.name, group.width(), Precision::float64));
}

Value measurement_of(const Group& group, Graph graph) {
  return group.to_scaled(graph.input(std::string(measurement_prefix) + group.name, group.width(), Precision::float64,
                                     InputRole::measurement));
}

Value measured(const Group& group, const Arg& predicted) {
  Graph graph = predicted.graph();
  const Value measurement = measurement_of(group, graph);
  require_same_shape("measured", measurement, predicted);
  const Value warmup =
      graph.add({warmup_variable, {.precision = graph.options().precision}, Variable::Role::state, {0}});
  return where(graph.step() < warmup, measurement, predicted);
}

bool is_measurement(const Value& input) { return input.attributes().role == InputRole::measurement; }

}  // namespace weft
