#include "weft/models/training/learner.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "weft/graph/evaluate.hpp"
#include "weft/graph/random.hpp"
#include "weft/graph/rewrite.hpp"
#include "weft/graph/walk.hpp"
#include "weft/models/model/reuse.hpp"
#include "weft/models/training/objective.hpp"
#include "weft/ops/ops.hpp"

namespace weft {

Learner::Learner(Table table, LearnerOptions options)
    : table_(std::move(table)),
      options_(std::move(options)),
      dataset_{.folds = options_.folds},
      model_{.graph = Graph(options_.graph), .sequence = options_.sequence, .markers = table_.remarks().markers} {
  const bool allows_missing = options_.fills_missing || !options_.required.empty();
  if (options_.sequence.declared && (allows_missing || !options_.related.empty())) {
    throw Error(
        fmt::format("'{}' is for independent rows, not for a sequence", allows_missing ? "missing" : "related"));
  }
  training_rows_ = usable_rows(table_);
  if (const auto* amount = std::get_if<double>(&options_.validation)) {
    std::tie(training_rows_, validation_rows_) = training_rows_.split(*amount, options_.graph.seed);
  } else if (const auto* own = std::get_if<Table>(&options_.validation)) {
    validation_rows_ = Rows::all(*own, options_.sequence).complete_in(*own, options_.required);
  }
  if (options_.folds > 0) {
    if (!validation_rows_.rows.empty()) throw Error("give 'validation' or 'folds', not both");
    if (options_.graph.members % options_.folds != 0) {
      throw Error(
          fmt::format("folds = {0} needs a multiple of {0} members, not {1}", options_.folds, options_.graph.members));
    }
    dataset_.training.inputs[Dataset::fold_input] = training_rows_.folds(options_.folds, options_.graph.seed);
  }
  if (!options_.related.empty()) training_rows_.records = validation_rows_.records = {};
  dataset_.training.records = training_rows_.records;
  if (!validation_rows_.rows.empty()) dataset_.validation = Data{.records = validation_rows_.records};
  if (!options_.row_weights.empty()) add_input(Dataset::weight_input, {.features = {{options_.row_weights}}});
}

Rows Learner::usable_rows(const Table& source) const {
  const Rows rows = Rows::all(source, options_.sequence).complete_in(source, options_.required);
  return options_.related.empty() ? rows : rows.gathered_by(source.column(options_.related));
}

const Table& Learner::validation_table() const {
  const auto* own = std::get_if<Table>(&options_.validation);
  return own != nullptr ? *own : table_;
}

std::size_t Learner::rows_in_use() const {
  return training_rows_.rows.size() + (&validation_table() == &table_ ? validation_rows_.rows.size() : 0);
}

void Learner::add_input(const std::string& name, const Group& group) {
  dataset_.training.inputs[name] = group.read(table_, training_rows_.rows);
  if (dataset_.validation) dataset_.validation->inputs[name] = group.read(validation_table(), validation_rows_.rows);
}

void Learner::add_noise(const Value& input) {
  Random random = Random(options_.graph.seed).fork(input.name());
  const auto fill = [&](Data& data, const Rows& rows) {
    std::vector<double>& numbers = data.inputs[input.name()] = std::vector<double>(rows.rows.size() * input.width());
    for (double& number : numbers) number = random.uniform(-1, 1);
  };
  fill(dataset_.training, training_rows_);
  if (dataset_.validation) fill(*dataset_.validation, validation_rows_);
}

Value Learner::columns(const std::string& name, const std::vector<std::string>& patterns,
                       const std::optional<Scale>& scale) {
  if (dataset_.training.inputs.contains(name)) throw Error(fmt::format("there is a group '{}' already", name));
  Scale used = scale.value_or(options_.scale);
  std::ranges::copy(options_.scale.logarithmic, std::back_inserter(used.logarithmic));
  used.fills_missing = options_.fills_missing;
  Group group = Group::fit(name, table_, patterns, training_rows_.rows, used);
  for (const Group& parent : options_.inherited) group.inherit(parent);
  add_input(name, group);
  return scaled_input(model_.groups.emplace_back(std::move(group)), model_.graph);
}

Net Learner::connect(const Plant& plant, const std::string& action, const std::string& outcome) {
  const PlantDefinition& definition = plant.definition();
  for (const auto& [name, width] :
       {std::pair(action, definition.inputs.size()), {outcome, definition.outputs.size()}}) {
    if (model_.group(name).width() == width) continue;
    throw Error(fmt::format("plant '{}' needs {} columns where '{}' has {}", definition.name, width, name,
                            model_.group(name).width()));
  }
  model_.plants.push_back(plant);
  return {definition.name, with_scaling(plant, model_.group(action), model_.group(outcome))};
}

void Learner::predicts(const std::string& group, const Arg& value) {
  const Group& target = model_.group(group);
  const Place place = graph().place();
  if (value.shape() != Shape(target.width())) {
    throw Error(fmt::format("'{}' has shape ({}), but its prediction has shape {}", group, target.width(),
                            to_string(value.shape())),
                place);
  }
  if (std::ranges::any_of(dependencies({value}, Kind::input), is_noise))
    throw Error(fmt::format("the prediction of '{}' holds noise", group), place, "noise() belongs in a loss");
  for (const std::string& column : target.columns()) {
    const auto holds_it = [&](const Value& input) {
      return !is_measurement(input) && model_.group_of(input).element_of(column);
    };
    if (std::ranges::any_of(dependencies({value}, Kind::input), holds_it)) {
      throw Error(fmt::format("the prediction of '{}' reads its own target, column '{}'", group, column), place,
                  "only measured() may, during the warm-up");
    }
    const auto predicts_it = [&](const Prediction& other) {
      return model_.group(other.group).element_of(column).has_value();
    };
    if (std::ranges::any_of(model_.predictions, predicts_it)) {
      throw Error(fmt::format("column '{}' is predicted twice", column), place);
    }
  }
  require_sequence(value);
  model_.predictions.push_back({group, value});
}

void Learner::inverts(const std::string& action, const std::string& outcome, const std::optional<Plant>& plant,
                      const std::optional<Net>& forward) {
  inverts({.action = action,
           .outcome = outcome,
           .plant = plant,
           .forward = forward ? (*forward)(scaled_input(model_.group(action), model_.graph)) : Value()});
}

void Learner::inverts(Inversion inversion) {
  if (std::ranges::count(model_.predictions, inversion.action, &Prediction::group) == 0)
    throw Error(fmt::format("the model does not predict '{}'", inversion.action));
  std::ignore = model_.group(inversion.outcome);
  model_.inversion = std::move(inversion);
}

void Learner::require_sequence(const Value& value) const {
  if (model_.sequence.declared || !depends_on_time({value})) return;
  const Values delays = dependencies({value}, Kind::delay);
  throw Error("this reads earlier rows, but the rows are not declared a sequence",
              (delays.empty() ? value : delays[0]).place(),
              "if they are steps in time, add `sequence = true` under [data]");
}

void Learner::prepare(const Value& loss, const Stage& stage) {
  for (const Value& value : {loss, stage.stop.monitor.empty() ? loss : stage.stop.monitor}) {
    require_sequence(value);
    for (const Value& input : dependencies({value}, Kind::input)) {
      if (dataset_.training.inputs.contains(input.name())) continue;
      is_noise(input) ? add_noise(input) : add_input(input.name(), model_.group_of(input));
    }
  }
}

void Learner::check(const Value& loss, const Stage& stage) {
  prepare(loss, stage);
  check_stage(loss, dataset_, stage);
}

const History& Learner::train(const Value& loss, const Stage& stage, const RunOptions& options) {
  prepare(loss, stage);
  const auto calls = [&] { return model_.inversion && model_.inversion->plant ? model_.inversion->plant->calls() : 0; };
  std::size_t counted = calls();
  std::size_t spent = 0;
  const auto count_calls = [&] {
    spent += calls() - counted;
    counted = calls();
  };
  model_.history.push_back(trainer_.train(loss, dataset_, stage, options, [&](Archive& state) {
    count_calls();
    state(spent);
  }));
  count_calls();
  if (model_.inversion) model_.inversion->plant_calls += spent;
  return model_.history.back();
}

Model Learner::result(Combine combine) const { return combined(model_.sound_members(), combine); }

Model Learner::combined(std::vector<std::size_t> members, Combine combine) const {
  const auto is_one_number = [](const Variable& variable) { return variable.type.shape == Shape(); };
  if (combine == Combine::by_default) {
    combine = model_.inversion || std::ranges::all_of(model_.graph.variables(), is_one_number) ? Combine::best
                                                                                               : Combine::mean;
  }
  if (combine == Combine::trimmed) members = model_.trimmed(members);
  if (combine == Combine::best) members = {model_.best_of(members)};
  return model_.with_members(members);
}

Scores Learner::training_scores(const Model& model, std::size_t warmup) const {
  return score(model, table_, training_rows_, {warmup})[0];
}

Scores Learner::validation_scores(const Model& model, std::size_t warmup) const {
  if (!has_validation()) throw Error("there are no validation rows");
  return score(model, validation_table(), validation_rows_, {warmup})[0];
}

std::vector<std::vector<double>> Learner::out_of_fold(const Values& values) const {
  if (options_.folds != options_.graph.members) throw Error("this needs one member for each fold");
  // Each member adds its own fold's rows to the sum, and zero elsewhere.
  Graph copy(options_.graph);
  Values picked = rewrite(values, copy);
  std::vector<double> folds(options_.folds);
  std::iota(folds.begin(), folds.end(), 0);
  const Value own_fold = copy.add({Objective::fold_variable,
                                   {.axes = Axes::member, .precision = Precision::float64},
                                   Variable::Role::state,
                                   folds});
  const Value is_own = copy.input(Dataset::fold_input, {}, Precision::float64) == own_fold;
  for (Value& value : picked) value = sum_over(where(is_own, convert(value, Precision::float64), 0), Axes::member);
  return evaluate(picked, dataset_.training);
}

std::optional<Scores> Learner::out_of_fold_scores(std::size_t warmup, Combine combine) const {
  std::vector<Model> models;
  for (std::size_t fold = 0; fold < options_.folds; ++fold) {
    std::vector<std::size_t> members = model_.sound_members();
    std::erase_if(members, [&](std::size_t member) { return member % options_.folds != fold; });
    if (members.empty()) return std::nullopt;
    models.push_back(combined(members, combine));
  }
  if (models.empty()) return std::nullopt;
  return score_out_of_fold(models, dataset_.training.inputs.at(Dataset::fold_input), table_, training_rows_, warmup);
}

}  // namespace weft
