#include "weft/models/report/report.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "weft/graph/walk.hpp"
#include "weft/models/report/curves.hpp"
#include "weft/models/report/diagram.hpp"
#include "weft/models/report/errors.hpp"
#include "weft/models/report/page.hpp"
#include "weft/models/report/response.hpp"
#include "weft/models/report/text.hpp"

namespace weft {
namespace {

using namespace reporting;

std::string listed(const std::vector<std::string>& columns) {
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
  return list({{"Predicts", listed(outputs)},
               {"From", listed(inputs)},
               {"Weights", grouped(weights) + (model.graph.options().members > 1 ? " in each member" : "")},
               {"Data", data ? data->origin() + ", " + counted(data->rows(), "row") : ""}});
}

/// Errors on the training rows flatter a model, so these go beside them.
Html held_out(const Model& model) {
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

Html results(const Model& model, const Table& data, std::size_t warmup) {
  const Readings readings(model, data, warmup);
  const Html outcomes = error_table(readings.outcomes) + agreement(readings.outcomes, {"wanted", "achieved"});
  Html errors = error_table(readings.predicted);
  const bool has_targets = !errors.empty();
  if (has_targets && model.inversion)
    errors = paragraph("An inverse may differ from the measured action and still be right.") + errors;
  if (!has_targets && outcomes.empty()) errors = paragraph("The data holds no target to compare the predictions with.");
  const Html judge = outcomes.empty() ? Html() : paragraph("What is achieved comes from " + readings.judge + ".");
  return section("Wanted against achieved", judge + outcomes) + section("Errors", errors + held_out(model)) +
         section(has_targets ? "Simulated against measured" : "Simulation",
                 traces(readings.predicted, readings.rows, warmup)) +
         section("Predicted against measured", outcomes.empty() ? agreement(readings.predicted) : Html()) +
         section("Confusion", confusion(readings.predicted));
}

}  // namespace

std::string report(const Model& model, const std::optional<Table>& data, const ReportOptions& options) {
  const std::optional<Table> marked = data ? std::optional(data->with_missing(model.markers)) : std::nullopt;
  const bool predicts = !model.predictions.empty();
  Html body = summary(model, marked);
  if (predicts) body += section("Graph", diagram(outline_of(model)));
  body += predicts && marked ? results(model, *marked, options.warmup) : section("Errors", held_out(model));
  body += section("Learning", learning(model.history));
  if (predicts) body += section("Response to each input", responses(model, marked));

  const auto& [precision, seed, members] = model.graph.options();
  return page(options, body,
              {{"Seed", fmt::format("{}", seed)}, {"Precision", to_string(precision)}, {"Members", grouped(members)}},
              model.recipe);
}

}  // namespace weft
