#include "weft/models/workflows/drawing.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/ir/graphviz.hpp"
#include "weft/graph/runtime/dump.hpp"
#include "weft/graph/transform/members.hpp"
#include "weft/graph/transform/simplify.hpp"
#include "weft/graph/transform/unroll.hpp"
#include "weft/models/train/objective.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

Value squared_error(const Model& model) {
  Value total;
  for (const auto& [group, value] : model.predictions) {
    const Value own = mse(value, scaled_input(model.group(group), model.graph));
    total = total.empty() ? own : total + own;
  }
  return total;
}

Values values_of(const std::vector<Labelled>& outputs) {
  Values values;
  for (const Labelled& output : outputs) values.push_back(output.value);
  return values;
}

void replace_values(std::vector<Labelled>& outputs, const Values& values) {
  for (std::size_t n = 0; n < values.size(); ++n) outputs[n].value = values[n];
}

std::vector<Labelled> unrolled(const std::vector<Labelled>& outputs, std::size_t steps) {
  const Unrolled copies = unroll(values_of(outputs), steps);
  std::vector<Labelled> result;
  for (const auto& [label, value] : outputs) {
    if (!value.varies_over(Axes::time)) result.push_back({label, copies.at(value)});
    for (std::size_t step = 0; value.varies_over(Axes::time) && step < steps; ++step) {
      result.push_back({fmt::format("{}@{}", label, step), copies.at(value, step)});
    }
  }
  return result;
}

const ModelFile::Step& numbered_step(const ModelFile& file, std::size_t stage) {
  if (stage > file.steps().size()) throw Error(fmt::format("the model file has {} stages", file.steps().size()));
  return file.steps()[stage - 1];
}

}  // namespace

std::string draw(const Model& model, const DrawOptions& options, const Value& loss, const Stage& stage) {
  if (loss.empty() && model.predictions.empty()) throw Error("the model predicts nothing, so there is nothing to draw");
  std::vector<Labelled> outputs;
  if (!loss.empty() || options.gradients) {
    outputs = {{"loss", loss.empty() ? squared_error(model) : loss}};
  } else {
    for (const auto& [group, value] : model.predictions) outputs.push_back({group, model.group(group).to_user(value)});
  }

  Graph graph({.precision = model.graph.options().precision});
  replace_values(outputs, select_members(values_of(outputs), graph, std::array<std::size_t, 1>{}));
  if (!loss.empty()) {
    graph.freeze("*");
    for (const std::string& name : trained_weights(loss, stage)) graph.release(name);
  }
  if (options.gradients) {
    for (const auto& [name, gradient] : differentiate(outputs[0].value))
      outputs.push_back({"gradient of " + name, gradient});
    Graph simple(graph.options());
    replace_values(outputs, simplify(values_of(outputs), simple));
  }
  return to_graphviz(options.steps == 0 ? outputs : unrolled(outputs, options.steps));
}

std::string draw(const ModelFile& file, const DrawOptions& options, std::size_t stage) {
  const Model& model = file.learner().model();
  if (stage == 0 && (options.gradients || model.predictions.empty())) stage = file.steps().size();
  if (stage == 0) return draw(model, options);
  const ModelFile::Step& step = numbered_step(file, stage);
  return draw(model, options, step.loss, step.stage);
}

std::string dump_pass(const Model& model, const std::string& pass) {
  return dump_pass({.outputs = model.outputs()}, Plan::stream(), pass);
}

std::string dump_pass(const ModelFile& file, const std::string& pass, std::size_t stage) {
  if (stage == 0) return dump_pass(file.learner().model(), pass);
  const ModelFile::Step& step = numbered_step(file, stage);
  const auto [program, plan] = step_of(step.loss, file.learner().dataset(), step.stage);
  return dump_pass(program, plan, pass);
}

}  // namespace weft
