#include <algorithm>

#include <fmt/format.h>

#include "output.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/models/formats/weft_file.hpp"

namespace weft::cli {
namespace {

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

std::vector<std::string> input_columns(const Model& model) {
  std::vector<std::string> columns;
  if (model.predictions.empty()) return columns;
  for (const Value& input : dependencies(model.outputs(), Kind::input)) {
    if (!is_measurement(input)) std::ranges::copy(model.group_of(input).columns(), std::back_inserter(columns));
  }
  return columns;
}

std::vector<std::string> output_columns(const Model& model) {
  std::vector<std::string> columns;
  for (const Prediction& p : model.predictions)
    std::ranges::copy(model.group(p.group).columns(), std::back_inserter(columns));
  return columns;
}

Json contents(const Model& model) {
  const GraphOptions& options = model.graph.options();
  Json json{{"precision", to_string(options.precision)},
            {"seed", options.seed},
            {"members", options.members},
            {"sequence", model.sequence.column.empty() ? Json(model.sequence.declared) : Json(model.sequence.column)},
            {"inputs", input_columns(model)},
            {"outputs", output_columns(model)},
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
  if (const auto errors = standard_errors(model); !errors.empty()) json["standard_errors"] = errors;
  for (const History& stage : model.history) json["stages"].push_back(to_json(stage));
  return json;
}

std::string summary(const Model& model) {
  const GraphOptions& options = model.graph.options();
  std::string text = fmt::format("takes:    {}\npredicts: {}\n", fmt::join(input_columns(model), ", "),
                                 fmt::join(output_columns(model), ", "));
  if (model.sequence.declared) {
    text += model.sequence.column.empty()
                ? "rows are the steps of one record\n"
                : fmt::format("rows are the steps of records, labelled by {}\n", model.sequence.column);
  }
  std::size_t total = 0;
  for (const std::string& name : model.graph.weights()) total += model.graph.variable(name).type.shape.size();
  text += fmt::format("\n{} weights in {}, seed {}", total, to_string(options.precision), options.seed);
  if (options.members > 1) text += fmt::format(", for each of {} members", options.members);
  text += "\n" + describe_weights(model) + "\n";
  for (const History& stage : model.history) text += describe(stage) + "\n";
  return text;
}

}  // namespace

void show(const Arguments& arguments) {
  const Model model = load(arguments.model);
  arguments.json ? print_json(contents(model)) : print(summary(model));
}

}  // namespace weft::cli
