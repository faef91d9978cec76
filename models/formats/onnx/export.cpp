// From a model to the graph of one step, and from that to a file.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/members.hpp"
#include "weft/graph/transform/simplify.hpp"
#include "weft/models/core/start_state.hpp"
#include "weft/models/formats/onnx/columns.hpp"
#include "weft/models/formats/onnx/onnx.hpp"
#include "weft/models/formats/onnx/translator.hpp"
#include "weft/models/io/files.hpp"
#include "weft/ops/ops.hpp"

namespace weft::onnx {
namespace {

void require_exportable(const Values& outputs) {
  if (const Values calls = dependencies(outputs, Kind::plant); !calls.empty()) {
    throw Error(fmt::format("the model calls the plant '{}', which ONNX cannot hold", calls[0].op()->name),
                calls[0].place(), "export a model that predicts with nets alone");
  }
  for (const Value& delay : dependencies(outputs, Kind::delay)) {
    if (delay.delay() < 0) throw Error("a value that depends on later steps cannot be exported", delay.place());
  }
}

/// The mean of the members as a model of one member, whose weights are under "0", "1" and so on.
Model as_one_member(const Model& model) {
  const std::size_t members = model.graph.options().members;
  if (members == 1) return model;
  Model result{Graph({.precision = model.graph.options().precision}), model.groups};
  result.markers = model.markers;
  for (const auto& [group, value] : model.predictions) {
    Value total;
    for (std::size_t member = 0; member < members; ++member) {
      const Values own = transplant({value}, result.graph, [&](const Value& leaf) -> Value {
        if (leaf.op() == input_op) return {};
        Variable variable = members_of(model.graph.variable(leaf.name()), std::array{member}, result.graph);
        if (leaf.varies_over(Axes::member)) variable.name = fmt::format("{}.{}", member, variable.name);
        return result.graph.add(variable);
      });
      const Value exact = convert(own[0], Precision::float64);
      total = member == 0 ? exact : total + exact;
    }
    result.predictions.push_back({group, total / static_cast<double>(members)});
  }
  if (const auto& inversion = model.inversion) {
    result.inversion = {.action = inversion->action, .outcome = inversion->outcome, .space = inversion->space};
    if (!inversion->feasible.empty()) result.inversion->feasible = rewrite({inversion->feasible}, result.graph)[0];
  }
  return result;
}

/// `output` in terms that ONNX has.
Value with_known_ops(const Value& output) {
  Graph graph(output.graph().options());
  const Values expanded = rewrite({output}, graph, [](const Value& node, const Values& operands) {
    return has_own_op(node) ? Value() : expand_formula(node, operands);
  });
  Graph simplified(graph.options());
  return simplify(expanded, simplified)[0];
}

Port port(std::string name, const Type& type, const Names& free_axes = {"batch"}) {
  Port result{std::move(name), element_of(type.precision)};
  for (const std::string& axis : free_axes) result.dimensions.push_back({.name = axis});
  for (const std::int64_t size : sizes_of(type.shape)) result.dimensions.push_back({size});
  return result;
}

/// What a loop carries for a delay of k: the last k values end to end, the oldest first. For the step, a count.
Type state_type(const Value& node) {
  if (node.op() == step_op) return {.axes = Axes::data, .precision = Precision::float64};
  Type type = node.type();
  type.shape.rows *= static_cast<std::size_t>(node.delay());
  return type;
}

std::string read_state(Translator& onnx, const Value& node, const std::string& state) {
  if (node.op() == step_op) return onnx.cast(state, node.type().precision);
  return node.delay() == 1 ? state : onnx.slice(state, 0, node.shape().rows);
}

std::string next_state(Translator& onnx, const Value& node, const std::string& state) {
  if (node.op() == step_op) return onnx.emit("Add", {state, onnx.number(1, Precision::float64)});
  const std::string& newest = onnx.tensor_of(node.operands()[0]);
  if (node.delay() == 1) return onnx.emit("Identity", {newest});
  const std::string kept = onnx.slice(state, node.shape().rows, state_type(node).shape.rows);
  return onnx.emit("Concat", {kept, newest}, {{"axis", 1}});
}

void bind_row(Translator& onnx, const Value& result, const std::string& row) {
  for (const Value& input : dependencies({result}, Kind::input)) onnx.bind(input, row);
}

/// A Scan over the steps of the input. Each state begins at zero, since a `start` is a choice by the step.
Node scan(Translator& onnx, const Value& result, Type row_type) {
  Values carried = dependencies({result}, Kind::delay);
  std::ranges::copy(dependencies({result}, Kind::step), std::back_inserter(carried));
  Node loop{"Scan"};
  for (const Value& node : carried) {
    loop.inputs.push_back(onnx.zeros(state_type(node)));
    loop.outputs.push_back(onnx.new_name("last"));
  }
  loop.inputs.emplace_back(input_name);
  if (row_type.shape.size() == 0) {
    // ONNX Runtime crashes on a Scan over no columns, so a model without inputs scans a column of zeros.
    loop.inputs.back() = onnx.emit("ReduceSum", {input_name, onnx.integers({-1})});
    row_type.shape = 1;
  }
  loop.outputs.emplace_back(output_name);

  const auto step = std::make_shared<Body>();
  const std::string row = onnx.new_name("row");
  onnx.write_to(*step, row);
  bind_row(onnx, result, row);
  Values roots{result};
  for (const Value& node : carried) {
    step->inputs.push_back(port(onnx.new_name("state"), state_type(node)));
    onnx.bind(node, read_state(onnx, node, step->inputs.back().name));
    std::ranges::copy(node.operands(), std::back_inserter(roots));
  }
  onnx.translate(roots);
  for (std::size_t n = 0; n < carried.size(); ++n) {
    step->outputs.push_back(port(next_state(onnx, carried[n], step->inputs[n].name), state_type(carried[n])));
  }
  step->inputs.push_back(port(row, row_type));
  step->outputs.push_back(port(onnx.emit("Identity", {onnx.tensor_of(result)}), result.type()));
  loop.attributes = {
      {"body", step}, {"num_scan_inputs", 1}, {"scan_input_axes", Integers{1}}, {"scan_output_axes", Integers{1}}};
  return loop;
}

Document to_document(const Model& model, std::size_t warmup) {
  const Model ready = model.ready(warmup);
  require_exportable(ready.means());
  require_exportable_warmup(model, warmup);
  const RowFunction function(as_one_member(ready), warmup);
  const Type row_type{function.inputs.size(), Axes::data, Precision::float64};
  const Value result = with_known_ops(function.output);

  Document document;
  describe_columns(model, function, document);
  Body& body = document.body;
  Translator onnx(body.initializers);
  onnx.write_to(body, input_name);
  Names free_axes{"batch"};
  if (depends_on_time({result})) {
    free_axes.emplace_back("step");
    body.nodes.push_back(scan(onnx, result, row_type));
  } else {
    bind_row(onnx, result, input_name);
    onnx.translate({result});
    body.nodes.push_back({"Identity", {onnx.tensor_of(result)}, {output_name}});
  }
  body.inputs = {port(input_name, row_type, free_axes)};
  body.outputs = {port(output_name, result.type(), free_axes)};
  return document;
}

}  // namespace
}  // namespace weft::onnx

namespace weft {

void save_onnx(const Model& model, const std::filesystem::path& path, std::size_t warmup) {
  write_atomically(path, onnx::encode(onnx::to_document(model, warmup)));
}

}  // namespace weft
