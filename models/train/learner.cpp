#include "weft/models/train/learner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "weft/graph/ir/random.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/graph/transform/members.hpp"
#include "weft/graph/transform/rewrite.hpp"
#include "weft/models/core/reuse.hpp"
#include "weft/models/core/start_state.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/wild_cells.hpp"
#include "weft/models/train/objective.hpp"
#include "weft/ops/ops.hpp"

namespace weft {

Learner::Learner(Table table, LearnerOptions options)
    : options_(std::move(options)),
      given_(std::move(table)),
      dataset_{.folds = options_.folds},
      model_(Graph(options_.graph)) {
  if (!options_.related.empty()) options_.jointly_related.push_back(options_.related);
  const bool allows_missing = options_.fills_missing || !options_.required.empty();
  if (options_.sequence.declared && (allows_missing || !options_.jointly_related.empty())) {
    throw SettingError(
        allows_missing ? "missing" : "related",
        fmt::format("'{}' is for independent rows, not for a sequence", allows_missing ? "missing" : "related"));
  }
  std::ranges::copy(notes_on_incomplete_rows(given_, options_.required), std::back_inserter(notes_));
  table_ = screened(given_);
  hold_out();
  model_.sequence = options_.sequence;
  model_.markers = table_.remarks().markers;

  dataset_.table_rows = training_rows_.rows;
  dataset_.training.records = training_rows_.records;
  if (!validation_rows_.rows.empty()) dataset_.validation = Data{.records = validation_rows_.records};
  add_row_weights();
}

Table Learner::screened(const Table& source) {
  std::vector<std::string> columns = options_.screened;
  std::erase_if(columns, [&](const std::string& name) { return !source.has(name); });
  const WildCells wild(source, columns, options_.sequence.declared || options_.expects_peaks);
  if (wild.found.empty()) return source;
  if (options_.sequence.declared) {
    throw Error(wild.description(), source.column(wild.found[0].name).place(wild.found[0].rows[0]),
                "mend it, or delete its row if a column tells the time; if it is true, give `keep_outliers`, or "
                "outliers = \"keep\" under [data]");
  }
  notes_.push_back(wild.note());
  for (const WildCells::InColumn& column : wild.found) {
    if (!options_.fills_missing) options_.required.push_back(column.name);
  }
  return wild.removed_from(source, options_.fills_missing ? options_.targets : std::vector<std::string>());
}

void Learner::hold_out() {
  const auto* amount = std::get_if<double>(&options_.validation);
  training_rows_ = amount != nullptr || options_.folds > 0
                       ? usable_rows(table_)
                       : Rows::all(table_, options_.sequence).complete_in(table_, options_.required);
  options_.sequence.step = training_rows_.step;
  std::ranges::copy(training_rows_.notes, std::back_inserter(notes_));

  if (amount != nullptr) {
    std::tie(training_rows_, validation_rows_) = training_rows_.split(*amount, options_.graph.seed);
  } else if (auto* own = std::get_if<Table>(&options_.validation)) {
    *own = screened(*own);
    validation_rows_ = Rows::all(*own, options_.sequence).complete_in(*own, options_.required);
  }
  if (options_.folds == 0) return;
  if (!validation_rows_.rows.empty()) throw SettingError("folds", "give 'validation' or 'folds', not both");
  if (options_.graph.members % options_.folds != 0) {
    throw SettingError("folds", fmt::format("folds = {0} needs a multiple of {0} members, not {1}", options_.folds,
                                            options_.graph.members));
  }
  dataset_.training.inputs[Dataset::fold_input] = training_rows_.folds(options_.folds, options_.graph.seed);
}

/// A step that is not scored has a weight of 0, and a row of that weight is not scored.
void Learner::add_row_weights() {
  if (!options_.row_weights.empty()) {
    add_input(Dataset::weight_input, {.features = {{options_.row_weights}}});
  } else if (training_rows_.unscored.empty() && validation_rows_.unscored.empty()) {
    return;
  }
  const auto reconcile = [](Data& data, Rows& rows) {
    std::vector<double>& weights = data.inputs.try_emplace(Dataset::weight_input, rows.rows.size(), 1).first->second;
    rows.unscored.resize(weights.size());
    for (std::size_t n = 0; n < weights.size(); ++n) {
      if (rows.unscored[n]) weights[n] = 0;
      rows.unscored[n] = weights[n] == 0;
    }
  };
  reconcile(dataset_.training, training_rows_);
  if (dataset_.validation) reconcile(*dataset_.validation, validation_rows_);
}

Rows Learner::usable_rows(const Table& source) const {
  Rows rows = Rows::all(source, options_.sequence).complete_in(source, options_.required);
  if (options_.sequence.declared) return rows;
  return rows.in_units(source, {options_.jointly_related, options_.inputs, options_.targets, options_.sequence.time});
}

const Table& Learner::validation_table() const {
  const auto* own = std::get_if<Table>(&options_.validation);
  return own != nullptr ? *own : table_;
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
  for (const Feature& feature : group.features) require_resolution(feature);
  add_input(name, group);
  return scaled_input(model_.groups.emplace_back(std::move(group)), model_.graph);
}

/// Unix times, left unscaled, would be rounded to two minutes.
void Learner::require_resolution(const Feature& feature) const {
  constexpr double fewest_levels = 1000;
  const double low = feature.scaled(feature.least);
  const double high = feature.scaled(feature.greatest);
  const double spacing = std::numeric_limits<float>::epsilon() * std::max(std::abs(low), std::abs(high));
  if (options_.graph.precision == Precision::float64 || high == low || high - low > fewest_levels * spacing) return;
  throw Error(fmt::format("float32 cannot tell the values of column '{}' apart, as they lie within {} of {}",
                          feature.name, brief(feature.greatest - feature.least), brief(feature.least)),
              {}, "scale it, or write precision = \"float64\"");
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

Value Learner::with_own_starts(const Value& loss) {
  constexpr const char* record_input = "row:record";
  std::vector<double>& numbers = dataset_.training.inputs[record_input] = {};
  for (std::size_t n = 0; n < training_rows_.records.size(); ++n)
    numbers.insert(numbers.end(), training_rows_.records[n], static_cast<double>(n));
  if (dataset_.validation) dataset_.validation->inputs[record_input].resize(validation_rows_.rows.size());

  const Values starts = start_weights({loss});
  return transplant({loss}, model_.graph, [&](const Value& leaf) {
    if (std::ranges::count(starts, leaf.id(), &Value::id) == 0) return leaf;
    Value start = leaf;
    for (std::size_t n = 1; n < training_rows_.records.size(); ++n) {
      Variable own = model_.graph.variable(leaf.name());
      own.name += fmt::format(".record{}", n + 1);
      start = where(model_.graph.input(record_input) == static_cast<double>(n), model_.graph.add(own), start);
    }
    return start;
  })[0];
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
  if (stage.own_starts && (stage.segment != 0 || start_weights({loss}).empty()))
    throw SettingError("own_starts", "'own_starts' needs whole records, and a prev whose start is a param");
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
  model_.history.push_back(
      trainer_.train(stage.own_starts ? with_own_starts(loss) : loss, dataset_, stage, options, [&](Archive& state) {
        count_calls();
        state(spent);
      }));
  count_calls();
  if (model_.inversion) model_.inversion->plant_calls += spent;
  return model_.history.back();
}

Model Learner::result(Combine combine) const { return combined(model_, model_.sound_members(), combine); }

Model Learner::combined(const Model& model, std::vector<std::size_t> members, Combine combine) const {
  const auto is_one_number = [](const Variable& variable) { return variable.type.shape == Shape(); };
  if (combine == Combine::by_default) {
    combine = model_.inversion || std::ranges::all_of(model_.graph.variables(), is_one_number) ? Combine::best
                                                                                               : Combine::mean;
  }
  if (combine == Combine::trimmed) members = model_.trimmed(members);
  if (combine == Combine::best) members = {model_.best_of(members)};
  Model result = model.with_members(members);
  if (!result.history.empty()) result.trained_on = result.digest(given_);
  return result;
}

Scores Learner::training_scores(const Model& model, std::size_t warmup) const {
  return score(model, table_, training_rows_, {warmup})[0];
}

Scores Learner::validation_scores(const Model& model, std::size_t warmup) const {
  if (!has_validation()) throw Error("there are no validation rows");
  return score(model, validation_table(), validation_rows_, {warmup})[0];
}

std::optional<Scores> Learner::out_of_fold_scores(std::size_t warmup, Combine combine) const {
  const std::optional<CrossValidation> validation = cross_validation(combine);
  return validation ? std::optional(score(*validation, table_, training_rows_, warmup)) : std::nullopt;
}

std::optional<CrossValidation> Learner::cross_validation(Combine combine, const std::vector<Prediction>& others) const {
  if (options_.folds == 0) return std::nullopt;
  const Model whole = others.empty() ? model_ : model_.predicting(others);
  std::vector<Model> models;
  for (std::size_t fold = 0; fold < options_.folds; ++fold) {
    std::vector<std::size_t> members = model_.sound_members();
    std::erase_if(members, [&](std::size_t member) { return member % options_.folds != fold; });
    if (members.empty()) return std::nullopt;
    models.push_back(combined(whole, members, combine));
  }
  return CrossValidation{std::move(models), folds()};
}

}  // namespace weft
