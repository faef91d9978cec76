#include "weft/models/onnx/scan.hpp"

#include "weft/ops/time.hpp"

namespace weft::onnx {
namespace {

/// The axes along which `count` inputs or outputs are scanned, each from its first step to its last.
Integers scanned_axes(Call& call, const std::string& side, std::size_t count) {
  call.require("scan_" + side + "_directions", Integers(count, 0));
  Integers axes = call.attribute<Integers>("scan_" + side + "_axes").value_or(Integers(count, 0));
  if (axes.size() != count) Call::refuse_attribute("scan_" + side + "_axes");
  return axes;
}

/// What a body may read of the graph around it: nothing that depends on the data, since a step would see later ones.
Scope constants_around(const Call& call) {
  Scope constants;
  for (const auto& [name, tensor] : call.scope()) {
    call.importer().charge(tensor);
    if (!tensor.varies()) constants.emplace(name, tensor);
  }
  return constants;
}

}  // namespace

Value delayed_from(const Value& state, const Value& start) {
  if (start.empty()) return prev(state);
  if (start.varies_over(Axes::data)) {
    throw Error("its starting state depends on the data; export the net without the state as an input");
  }
  return prev(state, 1, start);
}

Tensors scan_op(Call& call) {
  const auto body = call.attribute<std::shared_ptr<const Body>>("body").value_or(nullptr);
  const Tensors x = call.inputs();
  const auto scanned = static_cast<std::size_t>(call.integer("num_scan_inputs", 0));
  if (!body || scanned == 0 || scanned > x.size() || body->inputs.size() != x.size() ||
      body->outputs.size() < x.size() - scanned) {
    throw Error("its body does not fit its inputs");
  }
  const std::size_t carried = x.size() - scanned;
  const Integers input_axes = scanned_axes(call, "input", scanned);
  const Integers output_axes = scanned_axes(call, "output", body->outputs.size() - carried);

  Scope scope = constants_around(call);
  Axis time;
  for (std::size_t n = carried; n < x.size(); ++n) {
    Tensor& step = scope[body->inputs[n].name] = x[n];
    const std::size_t axis = step.axis(input_axes[n - carried]);
    time = step.layout[axis];
    if (time.rows.empty()) throw Error("it runs along a row's own elements, and not over time");
    call.take_for_time(time);
    step.layout.erase(step.layout.begin() + static_cast<std::ptrdiff_t>(axis));
  }
  Graph graph = call.importer().graph;
  Values states;
  for (std::size_t n = 0; n < carried; ++n) {
    if (!is_float(x[n].element)) throw Error("its states must be FLOAT or DOUBLE");
    states.push_back(graph.declare("state", width_of(x[n].layout), precision_of(x[n].element)));
    const Value before = delayed_from(states[n], x[n].is_zero() ? Value() : call.value(x[n], "start"));
    scope[body->inputs[n].name] = {x[n].layout, x[n].element, before};
  }

  Tensors results = call.importer().run(*body, std::move(scope));
  for (std::size_t n = 0; n < results.size(); ++n) {
    Tensor& result = results[n];
    if (n < carried) {
      graph.define(states[n], call.value(expanded(result, x[n].layout)));
    } else {
      const std::size_t axis = axis_among(result.rank() + 1, output_axes[n - carried]);
      result.layout.insert(result.layout.begin() + static_cast<std::ptrdiff_t>(axis), time);
    }
  }
  return results;
}

}  // namespace weft::onnx
