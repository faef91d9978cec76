#include "weft/models/report/report.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/report/curves.hpp"
#include "weft/models/report/diagram.hpp"
#include "weft/models/report/errors.hpp"
#include "weft/models/report/page.hpp"
#include "weft/models/report/response.hpp"
#include "weft/models/report/text.hpp"

namespace weft {
namespace {

using namespace reporting;

std::string abridged(const std::vector<std::string>& columns) {
  constexpr std::size_t most = 10;
  if (columns.size() <= most) return fmt::format("{}", fmt::join(columns, ", "));
  return fmt::format("{}, {}, …, {} ({})", columns[0], columns[1], columns.back(), counted(columns.size(), "column"));
}

Html summary(const Model& model, const std::optional<Table>& data) {
  Values roots;
  std::vector<std::string> outputs;
  for (const auto& [group, value] : model.predictions) {
    roots.push_back(value);
    std::ranges::copy(model.group(group).columns(), std::back_inserter(outputs));
  }
  if (roots.empty()) return paragraph("The model predicts nothing.");
  std::vector<std::string> inputs;
  for (const Value& input : dependencies(roots, Kind::input)) {
    if (!is_measurement(input)) std::ranges::copy(model.group_of(input).columns(), std::back_inserter(inputs));
  }
  std::size_t weights = 0;
  for (const Value& variable : dependencies(roots, Kind::variable))
    weights += model.graph.variable(variable.name()).role == Variable::Role::state ? 0 : variable.width();
  return list({{"Predicts", abridged(outputs)},
               {"From", abridged(inputs)},
               {"Weights", grouped(weights) + (model.graph.options().members > 1 ? " in each member" : "")},
               {"Data", data ? data->origin() + ", " + counted(data->rows(), "row") : ""}});
}

Html error_sizes(const Model& model) {
  constexpr std::size_t most_columns = 12;
  std::vector<Cells> rows{{"column", "50% within", "90% within"}};
  for (const auto& [column, sizes] : model.held_out_errors) {
    // Too few rows give no such bound.
    if (sizes.ascending.size() >= 10 && rows.size() <= most_columns)
      rows.push_back({column, "±" + brief(sizes.half_width(0.5)), "±" + brief(sizes.half_width(0.9))});
  }
  return figure(table(rows), "Errors on the rows that were held out in training." +
                                 only_first(most_columns, model.held_out_errors.size(), "column"));
}

Html learning(const std::vector<History>& history) {
  constexpr std::size_t most_stages = 24;
  std::vector<Chart> charts;
  std::vector<Cells> rows{{"stage", "ending", "epochs", "score"}};
  bool are_many = false;
  for (const History& stage : history) {
    std::vector<Curve> curves;
    Numbers epochs;
    Numbers scores;
    std::set<std::string> endings;
    for (const Outcome& member : stage.members) {
      curves.push_back(member.curve);
      epochs.push_back(static_cast<double>(member.epochs));
      scores.push_back(member.score);
      endings.insert(member.ending == Ending::epochs ? "last epoch" : to_string(member.ending));
    }
    are_many = are_many || curves.size() > 1;
    rows.push_back({stage.stage, fmt::format("{}", fmt::join(endings, " or ")), brief(spread_of(epochs).median),
                    brief(spread_of(scores).median)});
    Chart chart = learning_chart("stage " + stage.stage);
    add_curves(chart, curves, 1);
    if (!chart.series.empty()) charts.push_back(std::move(chart));
  }
  std::string caption = "Each stage has its own loss, in scaled units.";
  if (are_many) caption += " Lines and figures are the median of the members, and bands span them all.";
  caption += only_first(most_stages, charts.size(), "stage");
  charts.resize(std::min(charts.size(), most_stages));
  fill_rows(charts);
  return figure(std::move(charts), caption) + table(rows, 2);
}

/// The error of each column beside those of simpler predictions.
Html baselines(const Readings& readings, const HeldOut& held_out) {
  constexpr std::size_t most_columns = 12;
  const auto cell = [](const ColumnScore& score) {
    return score.accuracy ? fmt::format("{:.1f}%", 100 * *score.accuracy) : brief(score.rmse);
  };
  if (held_out.baselines.empty()) return {};
  std::vector<Cells> rows{{readings.predicted[0].is_text() ? "right" : "RMSE", "this model"}};
  for (const auto& [name, scores] : held_out.baselines) rows[0].push_back(name);
  for (std::size_t n = 0; n < std::min(readings.predicted.size(), most_columns); ++n) {
    Cells& row = rows.emplace_back(Cells{readings.predicted[n].feature.name, cell(readings.predicted[n].score)});
    for (const auto& [name, scores] : held_out.baselines)
      row.push_back(scores.columns.empty() ? "" : cell(scores.columns[n]));
  }
  return figure(table(rows), "Beside simpler predictions of the same held-out rows." +
                                 only_first(most_columns, readings.predicted.size(), "column"));
}

Readings readings_of(const Model& model, const Table& data, const ReportOptions& options) {
  if (const HeldOut* held_out = options.held_out)
    return {model, data, held_out->rows, held_out->predicted, held_out->warmup};
  const Rows rows = Rows::all(data, model.sequence);
  return {model, data, rows, predict_rows(model, data, rows, options.warmup), options.warmup};
}

Html results(const Model& model, const Table& data, const ReportOptions& options) {
  const Readings readings = readings_of(model, data, options);
  const HeldOut* held_out = options.held_out;
  const bool is_flattered = held_out == nullptr && model.was_trained_on(data);
  const std::string rows = held_out != nullptr ? ", on held-out rows" : (is_flattered ? ", on the training rows" : "");

  const Html outcomes = error_table(readings.outcomes) + agreement(readings.outcomes, {"wanted", "achieved"});
  Html errors = error_table(readings.predicted);
  const bool has_targets = !errors.empty();
  if (has_targets && model.inversion)
    errors = paragraph("An inverse may differ from the measured action and still be right.") + errors;
  if (!has_targets && outcomes.empty()) errors = paragraph("The data holds no target to compare the predictions with.");
  if (has_targets && is_flattered)
    errors =
        paragraph("The model was trained on this table. On new rows it will do worse, and may do far worse.") + errors;
  if (held_out != nullptr) {
    errors = paragraph("Each row is predicted by members that were not trained on it.") + errors +
             baselines(readings, *held_out);
  }

  const Html judge = outcomes.empty() ? Html() : paragraph("What is achieved comes from " + readings.judge + ".");
  return section("Wanted against achieved" + rows, judge + outcomes) +
         section("Errors" + rows, errors + error_sizes(model)) +
         section(has_targets ? "Simulated against measured" + rows : "Simulation",
                 traces(readings.predicted, readings.rows, held_out != nullptr ? held_out->warmup : options.warmup)) +
         section("Predicted against measured" + rows, outcomes.empty() ? agreement(readings.predicted) : Html()) +
         section("Confusion" + rows, confusion(readings.predicted));
}

}  // namespace

std::string report(const Model& model, const std::optional<Table>& data, const ReportOptions& options) {
  const std::optional<Table> marked = data ? std::optional(data->with_missing(model.markers)) : std::nullopt;
  const bool predicts = !model.predictions.empty();
  Html body = summary(model, marked);
  if (predicts) body += section("Graph", diagram(outline_of(model)));
  body += predicts && marked ? results(model, *marked, options) : section("Errors", error_sizes(model));
  body += section("Learning", learning(model.history));
  if (predicts) body += section("Response to each input", responses(model, marked));

  const auto& [precision, seed, members] = model.graph.options();
  return page(options, body,
              {{"Seed", fmt::format("{}", seed)}, {"Precision", to_string(precision)}, {"Members", grouped(members)}},
              model.recipe);
}

std::string report(const Model& model, const ModelFile& file, ReportOptions options) {
  const Learner& learner = file.learner();
  const std::optional<HeldOut> out_of_fold = file.out_of_fold();
  options.warmup = file.warmup();
  options.held_out = out_of_fold ? &*out_of_fold : nullptr;
  return report(model, learner.has_validation() ? learner.validation_part() : learner.given_table(), options);
}

std::string report(const Fitted& fitted, const Table& data, ReportOptions options) {
  options.held_out = &fitted.predictions;
  return report(fitted.model, data, options);
}

}  // namespace weft
