#include "weft/models/report/json.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "weft/models/formats/weft_file.hpp"
#include "weft/models/workflows/search/measures.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

std::string dumped(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json json_of(const History& history) { return Json::parse(as_json(history)); }

Json json_of(const Scores& scores) {
  Json json{{"rows", scores.rows}, {"columns", Json::object()}};
  for (const auto& [key, columns] : {std::pair("columns", &scores.columns), {"outcomes", &scores.outcomes}}) {
    for (const ColumnScore& s : *columns) {
      json[key][s.column] = s.accuracy ? Json{{"accuracy", *s.accuracy}}
                                       : Json{{"rmse", s.rmse}, {"mae", s.mae}, {"largest", s.largest}, {"r2", s.r2}};
    }
  }
  if (scores.mse) json["rmse"] = std::sqrt(*scores.mse);
  if (scores.mse_one_step) json["rmse_one_step"] = std::sqrt(*scores.mse_one_step);
  if (scores.mse_alone) json["rmse_rows_alone"] = std::sqrt(*scores.mse_alone);
  for (const auto& [key, mse] : {std::pair("plant", scores.mse_on_plant),
                                 {"independent_forward_model", scores.mse_judged},
                                 {"forward_model", scores.mse_expected}}) {
    if (mse) json[key] = {{"rmse", std::sqrt(*mse)}, {"bits", bits_of_mse(*mse)}};
  }
  return json;
}

Json json_of(const Comparison& c) {
  Json json{{"rows", c.rows.size()},
            {"rmse_a", c.rmse_a},
            {"rmse_b", c.rmse_b},
            {"percent_differences", c.percent_differences}};
  for (const auto& [key, title, result] : comparison_tests)
    json[key] = {{"statistic", (c.*result).statistic}, {"p", (c.*result).p}};
  return json;
}

Json json_of(const Table& table) {
  Json columns;
  for (const std::string& name : table.names()) {
    const Table::Column& column = table.column(name);
    Json& cells = columns[name] = Json::array();
    const bool is_text = column.is_text();
    for (std::size_t row = 0; row < table.rows(); ++row) {
      Json& cell = cells.emplace_back();
      if (column.is_missing(row) || !column.has_label(row)) continue;
      cell = is_text || !column.has_number(row) ? Json(column.label(row)) : Json(column.number(row));
    }
  }
  return {{"columns", std::move(columns)}};
}

/// A matrix as a list of rows, and an ensemble as a list of members.
Json nested(const Variable& weight, std::size_t members) {
  Json list = weight.values;
  const auto gather = [&](std::size_t size) {
    Json outer = Json::array();
    for (std::size_t n = 0; n < list.size(); ++n) outer[n / size].push_back(std::move(list[n]));
    list = std::move(outer);
  };
  if (weight.type.shape.is_matrix) gather(weight.type.shape.columns);
  if (members > 1) gather(weight.type.shape.rows);
  return list;
}

}  // namespace

std::string as_json(const Fitted& fitted) {
  return dumped({{"held_out", json_of(fitted.held_out)},
                 {"warmup", fitted.predictions.warmup},
                 {"linear", json_of(fitted.linear)},
                 {"mean", json_of(fitted.mean)},
                 {"linear_is_as_good", fitted.linear_is_as_good},
                 {"mean_is_as_good", fitted.mean_is_as_good},
                 {"notes", fitted.notes}});
}

std::string as_json(const Inverted& inverted) {
  return dumped({{"judge", inverted.source == OutcomeSource::plant ? "plant" : "independent_forward_model"},
                 {"inverse", json_of(inverted.inverse)},
                 {"direct_inverse", json_of(inverted.direct)},
                 {"forward_model", json_of(inverted.forward)},
                 {"plant_calls", inverted.model.plant_calls().value_or(0)},
                 {"plant_failures", inverted.plant_failures},
                 {"notes", inverted.notes}});
}

std::string as_json(const Trained& trained) {
  Json json{{"stages", Json::array()}, {"warmup", trained.warmup}};
  for (const History& stage : trained.stages) {
    Json& entry = json["stages"].emplace_back(json_of(stage));
    entry["compile_seconds"] = stage.compile_seconds;
    entry["run_seconds"] = stage.run_seconds;
  }
  if (trained.training) json["training"] = json_of(*trained.training);
  if (trained.validation) json["validation"] = json_of(*trained.validation);
  if (trained.out_of_fold) json["out_of_fold"] = json_of(*trained.out_of_fold);
  if (const auto calls = trained.model.plant_calls()) json["plant_calls"] = *calls;
  json["notes"] = trained.notes;
  return dumped(json);
}

std::string as_json(const SearchResult& search) {
  Json json{
      {"results", search.results}, {"reused", search.reused}, {"test", json_of(search.test)}, {"notes", search.notes}};
  for (const Candidate& candidate : search.ranked) {
    Json& entry = json["candidates"].emplace_back(Json{{"error", candidate.error},
                                                       {"rmse", candidate.rmse},
                                                       {"share_of_epochs", candidate.share},
                                                       {"seconds", candidate.seconds}});
    for (std::size_t n = 0; n < search.names.size(); ++n) entry["values"][search.names[n]] = candidate.values[n];
  }
  return dumped(json);
}

std::string as_json(const StudyResult& study) {
  Json variants = Json::array();
  for (const VariantResult& variant : study.variants) {
    Json json{{"options", Json::object()},
              {"seeds", variant.trials.size()},
              {"met", variant.count_met()},
              {"plant_calls", variant.plant_calls},
              {"seconds", variant.seconds}};
    for (std::size_t n = 0; n < study.dimensions.size(); ++n) json["options"][study.dimensions[n]] = variant.options[n];
    for (const Measure& measure : measures()) {
      const auto [median, least, greatest] = spread_of(measure.over(variant));
      if (!std::isnan(median)) json[measure.key] = {{"median", median}, {"least", least}, {"greatest", greatest}};
    }
    for (const Trial& trial : variant.trials) {
      Json& entry =
          json["trials"].emplace_back(Json{{"diverged", trial.diverged}, {"stage_scores", trial.stage_scores}});
      for (const Measure& measure : measures()) {
        if (const double figure = measure.of(trial); !std::isnan(figure)) entry[measure.key] = figure;
      }
    }
    variants.push_back(std::move(json));
  }
  return dumped({{"variants", std::move(variants)}, {"notes", study.notes}});
}

std::string as_json(const Predicted& predicted) {
  Json json = json_of(predicted.table);
  json["notes"] = predicted.notes;
  return dumped(json);
}

std::string as_json(const Evaluated& evaluated) {
  Json json = json_of(evaluated.parts[0]);
  for (const Scores& part : std::span(evaluated.parts).subspan(1)) json["by"][part.label] = json_of(part);
  if (evaluated.plant_calls) json["plant_calls"] = *evaluated.plant_calls;
  json["notes"] = evaluated.notes;
  return dumped(json);
}

std::string as_json(const std::vector<Comparison>& comparisons) {
  Json json;
  for (const Comparison& c : comparisons)
    (c.label.empty() ? json : json["by"][c.label])["columns"][c.column] = json_of(c);
  return dumped(json);
}

std::string as_json(const Table& table) { return dumped(json_of(table)); }

std::string as_json(const Model& model) {
  const GraphOptions& options = model.graph.options();
  Json json{{"precision", to_string(options.precision)},
            {"seed", options.seed},
            {"members", options.members},
            {"sequence", model.sequence.column.empty() ? Json(model.sequence.declared) : Json(model.sequence.column)},
            {"inputs", model.input_columns()},
            {"outputs", model.output_columns()},
            {"groups", Json::object()},
            {"parameters", Json::object()},
            {"frozen", Json::array()},
            {"stages", Json::array()}};
  for (const Group& group : model.groups) {
    for (const Feature& f : group.features) {
      json["groups"][group.name][f.name] =
          f.labels.empty() ? Json{{"origin", f.origin},   {"unit", f.unit},   {"base", f.base},
                                  {"log", f.logarithmic}, {"least", f.least}, {"greatest", f.greatest}}
                           : Json{{"labels", f.labels}};
    }
  }
  for (const std::string& name : model.graph.weights()) {
    const Variable& weight = model.graph.variable(name);
    json["parameters"][name] = nested(weight, options.members);
    if (weight.role == Variable::Role::frozen) json["frozen"].push_back(name);
  }
  json["model_file"] = model.recipe;
  if (const auto errors = model.standard_errors(); !errors.empty()) json["standard_errors"] = errors;
  for (const History& stage : model.history) json["stages"].push_back(json_of(stage));
  return dumped(json);
}

}  // namespace weft
