#include "weft/models/core/predict.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/graph/transform/rewrite.hpp"
#include "weft/models/core/cautions.hpp"
#include "weft/models/core/start_state.hpp"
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
      const Table::Column& centre = predicted.column(name);
      std::vector<double> bounds(centre.size());
      for (std::size_t row = 0; row < bounds.size(); ++row)
        bounds[row] = centre.has_number(row) ? centre.number(row) + side * half_width : std::nan("");
      predicted.add({name + (side < 0 ? "_low" : "_high"), std::move(bounds)});
    }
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
  const Rows rows = readable_rows(model, table);
  const Table marked = table.with_missing(model.markers);
  const auto numbers = predict_rows(model, marked, rows, options.warmup, options.executor);
  Table result({}, "the prediction");
  for (std::size_t n = 0; n < numbers.size(); ++n)
    model.group(model.predictions[n].group).write(numbers[n], rows.rows, result, table.rows());
  if (options.interval) add_intervals(model, *options.interval, result);
  return result;
}

}  // namespace weft
