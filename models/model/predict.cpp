#include "weft/models/model/predict.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/evaluate.hpp"
#include "weft/graph/rewrite.hpp"
#include "weft/graph/walk.hpp"
#include "weft/models/model/start_state.hpp"
#include "weft/ops/vectors.hpp"

namespace weft {
namespace {

/// Only the first steps of each record are looked at, so the cells after them may hold anything.
std::vector<double> read_warmup(const Group& group, const Table& table, const Rows& rows, std::size_t warmup) {
  const std::size_t width = group.width();
  const std::vector<std::size_t> steps = rows.steps();
  std::vector<double> elements(rows.rows.size() * width);
  for (std::size_t n = 0; n < steps.size(); ++n) {
    if (steps[n] < warmup) std::ranges::copy(group.read(table, std::span(&rows.rows[n], 1)), &elements[n * width]);
  }
  return elements;
}

void add_intervals(const Model& model, double coverage, Table& predicted) {
  for (const std::string& name : predicted.names()) {
    const auto errors = model.held_out_errors.find(name);
    if (errors == model.held_out_errors.end())
      throw Error(fmt::format("the model has no intervals for '{}'", name), {}, "fit gives them for numbers");
    const double half_width = errors->second.half_width(coverage);
    for (const double side : {-1, 1}) {
      std::vector<double> bounds = predicted.column(name).numbers();
      for (double& bound : bounds) bound += side * half_width;
      predicted.add({name + (side < 0 ? "_low" : "_high"), std::move(bounds)});
    }
  }
}

void append_element_names(const Group& group, std::vector<std::string>& names) {
  for (const Feature& feature : group.features) {
    if (feature.labels.empty()) names.push_back(feature.name);
    for (const std::string& label : feature.labels) names.push_back(feature.name + "=" + label);
  }
}

}  // namespace

Data read_inputs(const Model& model, const Values& roots, const Table& table, const Rows& rows, std::size_t warmup,
                 Data data) {
  data.records = rows.records;
  for (const Value& input : dependencies(roots, Kind::input)) {
    if (data.inputs.contains(input.name())) continue;
    const Group& group = model.group_of(input);
    data.inputs[input.name()] =
        is_measurement(input) ? read_warmup(group, table, rows, warmup) : group.read(table, rows.rows);
  }
  if (data.inputs.empty() && data.records.empty()) data.records.assign(rows.rows.size(), 1);
  return data;
}

std::vector<std::vector<double>> predict_rows(const Model& model, const Table& table, const Rows& rows,
                                              std::size_t warmup, const std::optional<ExecutorOptions>& executor) {
  const Values outputs = model.outputs(warmup);
  if (warmup > 0 && !start_weights(outputs).empty()) {
    return simulate_from_fitted_start(model, table, rows, warmup, executor.value_or(ExecutorOptions()));
  }
  return evaluate(outputs, read_inputs(model, outputs, table, rows, warmup),
                  executor ? *executor : ExecutorOptions{quickest_backend(outputs, rows.rows.size())});
}

Table predict(const Model& model, const Table& table, const PredictOptions& options) {
  const Rows rows = Rows::all(table, depends_on_time(model.outputs()) ? model.sequence : Sequence());
  const auto numbers = predict_rows(model, table.with_missing(model.markers), rows, options.warmup, options.executor);
  Table result({}, "the prediction");
  for (std::size_t n = 0; n < numbers.size(); ++n)
    model.group(model.predictions[n].group).write(numbers[n], rows.rows, result);
  if (options.interval) add_intervals(model, *options.interval, result);
  return result;
}

std::vector<Caution> cautions(const Model& model, const Table& table) {
  const Table marked = table.with_missing(model.markers);
  std::vector<Caution> result;
  for (const Value& input : dependencies(model.outputs(), Kind::input)) {
    if (is_measurement(input)) continue;
    for (const Feature& feature : model.group_of(input).features) {
      const Table::Column& column = marked.column(feature.name);
      Caution caution{feature.name};
      for (std::size_t row = 0; row < table.rows(); ++row) {
        if (column.is_missing(row)) {
          caution.filled += feature.fills_missing ? 1 : 0;
        } else if (feature.labels.empty() &&
                   (column.number(row) < feature.least || column.number(row) > feature.greatest)) {
          caution.outside.push_back(row);
        }
      }
      if (caution.filled > 0 || !caution.outside.empty()) result.push_back(std::move(caution));
    }
  }
  return result;
}

RowFunction::RowFunction(const Model& model, std::size_t warmup) {
  const Values means = model.outputs(warmup);
  for (const Prediction& prediction : model.predictions) append_element_names(model.group(prediction.group), outputs);

  Values groups = dependencies(means, Kind::input);
  if (warmup == 0) std::erase_if(groups, is_measurement);
  std::ranges::sort(groups, {},
                    [&](const Value& group) { return std::pair(is_measurement(group), &model.group_of(group)); });
  std::map<std::string, std::size_t> first_element;
  for (const Value& group : groups) {
    first_element[group.name()] = inputs.size();
    append_element_names(model.group_of(group), inputs);
    std::ranges::copy(model.group_of(group).features, std::back_inserter(features));
  }

  Graph graph(means[0].graph().options());
  if (!inputs.empty()) input = graph.input("row", inputs.size(), Precision::float64);
  const Values results = rewrite(means, graph, [&](const Value& node, const Values&) -> Value {
    if (node.op() != input_op) return {};
    const auto first = first_element.find(node.name());
    if (first == first_element.end()) return graph.constant({0}, node.type());
    return slice(input, first->second, first->second + node.width());
  });
  output = concat({results.begin(), results.end()});
}

Predictor::Predictor(const Model& model, const PredictOptions& options) {
  RowFunction row(model, options.warmup);
  inputs_ = std::move(row.inputs);
  outputs_ = std::move(row.outputs);
  input_count_ = inputs_.size();
  output_count_ = outputs_.size();
  executor_ = make_executor({.outputs = {row.output}}, Plan::stream(), options.executor);
}

Predictor::Predictor(const Predictor& other)
    : inputs_(other.inputs_),
      outputs_(other.outputs_),
      input_count_(other.input_count_),
      output_count_(other.output_count_),
      executor_(other.executor_->clone()) {}

void Predictor::refuse(std::size_t inputs, std::size_t outputs) const {
  throw Error(fmt::format("the model takes {} numbers and gives {}, not {} and {}", input_count_, output_count_, inputs,
                          outputs));
}

}  // namespace weft
