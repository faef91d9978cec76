// A model as a function of one row: what `Predictor` and the exports share.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/rewrite.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

void append_element_names(const Group& group, std::vector<std::string>& names) {
  for (const Feature& feature : group.features) {
    if (feature.labels.empty()) names.push_back(feature.name);
    for (const std::string& label : feature.labels) names.push_back(feature.name + "=" + label);
  }
}

/// Whether NaN in an input reaches the results by itself, since nothing on the way makes a choice.
bool keeps_nan(const Values& results) {
  const auto chooses = [](const Value& node) {
    return node.op()->gate != Gate::none || (node.op()->kind == Kind::elementwise && !node.op()->gradient);
  };
  return std::ranges::none_of(evaluation_order(results), chooses);
}

/// A row's inputs, with NaN and the model's markers treated as `predict` treats missing cells.
struct Cells {
  Cells() = default;

  /// `row` holds the elements of the first of `features`.
  Cells(const Value& row, const std::vector<Feature>& features, const std::vector<std::string>& markers,
        const Values& results)
      : values(row) {
    Graph graph = row.graph();
    const bool is_dynamic = depends_on_time(results);
    const auto by_element = [&](const auto& number_of) {
      std::vector<double> numbers;
      for (const Feature& feature : features) numbers.insert(numbers.end(), feature.width(), number_of(feature));
      numbers.resize(row.width());
      return numbers;
    };
    const std::vector<double> fills =
        by_element([](const Feature& f) { return f.fills_missing ? f.median : std::nan(""); });
    const auto is_nan = [](double x) { return std::isnan(x); };

    const auto constants = [&](const std::vector<double>& numbers) {
      return graph.constant(numbers, {row.shape(), Axes::none, Precision::float64});
    };
    for (const std::string& marker : markers) {
      const double number = parse_number(marker, marker.find(',') == std::string::npos ? '.' : ',');
      // The elements of labels are no cells, and equal no marker.
      const auto marker_of = [&](const Feature& f) { return f.labels.empty() ? number : std::nan(""); };
      if (!is_nan(number)) values = where(values == constants(by_element(marker_of)), std::nan(""), values);
    }
    if (!std::ranges::all_of(fills, is_nan)) values = where(values == values, values, constants(fills));
    if (std::ranges::none_of(fills, is_nan) || (!is_dynamic && keeps_nan(results))) return;

    // Zero times NaN is NaN, and so is zero times infinity.
    are_unreadable = sum(0 * values);
    if (!is_dynamic) return;
    // One lost reading must not spoil the state for good, so the row before stands in for it.
    const Value before = graph.add_delay(values.type());
    values = where(are_unreadable, before, values);
    graph.connect(before, values, 1);
    // With no row before, the record has not begun.
    step = graph.add_delay({.axes = Axes::data, .precision = graph.options().precision});
    has_begun = where(convert(are_unreadable, graph.options().precision), step, 1);
    graph.connect(step, where(has_begun, step + 1, 0), 1);
  }

  Value values;
  /// Not 0 for a row that cannot be predicted. Empty where arithmetic alone gives NaN for it.
  Value are_unreadable;
  /// Of a sequence, if rows can be unreadable: the steps since the first that was not, and whether that has come.
  Value step;
  Value has_begun;
};

}  // namespace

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
  const auto measurements = std::ranges::find_if(groups, is_measurement);
  const std::size_t width = measurements == groups.end() ? inputs.size() : first_element[measurements->name()];
  const Cells cells = width == 0 ? Cells() : Cells(slice(input, 0, width), features, model.markers, means);
  const Rule read_row = [&](const Value& node, const Values& operands) -> Value {
    if (node.op() == input_op) {
      const auto first = first_element.find(node.name());
      if (first == first_element.end()) return graph.constant({0}, node.type());
      return slice(is_measurement(node) ? input : cells.values, first->second, first->second + node.width());
    }
    if (node.op() == step_op && !cells.step.empty()) return cells.step;
    if (cells.step.empty() || !node.varies_over(Axes::time) || node.varies_over(Axes::row)) return {};
    // What depended on time alone now depends on when its record began.
    const Type type{node.shape(), node.type().axes | Axes::row, node.type().precision};
    return node.op() == delay_op ? graph.add_delay(type) : graph.add(node.op(), type, operands, node.attributes());
  };
  const DelayRule wait_for_beginning = [&](const Value& /*delay*/, const Value& fed) {
    return cells.step.empty() ? fed : where(convert(cells.has_begun, fed.type().precision), fed, 0);
  };
  const Values results = rewrite(means, graph, read_row, wait_for_beginning);
  output = concat({results.begin(), results.end()});
  if (!cells.are_unreadable.empty()) output = where(cells.are_unreadable, std::nan(""), output);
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
