#include "weft/models/formats/onnx/scan.hpp"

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

/// A Scan's inputs and outputs are its states, and then its sequences.
struct Scan {
  [[nodiscard]] std::size_t axis_of_input(std::size_t n) const { return x[n].axis(input_axes[n - carried]); }

  /// Makes the result of a step a sequence, of which it is all that a row holds or else one step.
  [[nodiscard]] std::size_t add_axis(Tensor& result, std::size_t n, const Axis& steps) const {
    const std::size_t axis = axis_among(result.rank() + 1, output_axes[n - carried]);
    result.layout.insert(result.layout.begin() + static_cast<std::ptrdiff_t>(axis), steps);
    return axis;
  }

  /// What the body sees of input `n`, given one step of it.
  void show_step(Tensor step, std::size_t n, Scope& scope) const {
    step.layout.erase(step.layout.begin() + static_cast<std::ptrdiff_t>(axis_of_input(n)));
    scope[body.inputs[n].name] = std::move(step);
  }

  const Body& body;
  Tensors x;
  std::size_t carried;
  Integers input_axes;
  Integers output_axes;
};

Tensors over_time(Call& call, const Scan& scan, const Axis& time) {
  call.take_for_time(time);
  const Tensors& x = scan.x;
  Scope scope = constants_around(call);
  for (std::size_t n = scan.carried; n < x.size(); ++n) scan.show_step(x[n], n, scope);
  Graph graph = call.importer().graph;
  Values states;
  for (std::size_t n = 0; n < scan.carried; ++n) {
    if (!is_float(x[n].element)) throw Error("its states must be FLOAT or DOUBLE");
    states.push_back(graph.declare("state", width_of(x[n].layout), precision_of(x[n].element)));
    const Value before = delayed_from(states[n], x[n].is_zero() ? Value() : call.value(x[n], "start"));
    scope[scan.body.inputs[n].name] = {x[n].layout, x[n].element, before};
  }

  Tensors results = call.importer().run(scan.body, std::move(scope));
  for (std::size_t n = 0; n < results.size(); ++n) {
    if (n < scan.carried) {
      graph.define(states[n], call.value(expanded(results[n], x[n].layout)));
    } else {
      std::ignore = scan.add_axis(results[n], n, time);
    }
  }
  return results;
}

/// Where a row holds all the steps, each is written out.
Tensors within_row(Call& call, const Scan& scan, std::size_t steps) {
  if (steps == 0) throw Error("its sequence is empty");
  Tensors results = scan.x;
  std::vector<Tensors> sequences(scan.body.outputs.size());
  Indices axes(sequences.size());
  for (std::size_t step = 0; step < steps; ++step) {
    Scope scope = call.scope();
    for (const auto& [name, tensor] : scope) call.importer().charge(tensor);
    for (std::size_t n = 0; n < scan.carried; ++n) scope[scan.body.inputs[n].name] = results[n];
    for (std::size_t n = scan.carried; n < scan.x.size(); ++n)
      scan.show_step(taken(scan.x[n], scan.axis_of_input(n), {step}), n, scope);
    results = call.importer().run(scan.body, std::move(scope));
    for (std::size_t n = scan.carried; n < results.size(); ++n) {
      sequences[n].push_back({results[n].layout, results[n].element, call.value(results[n])});
      axes[n] = scan.add_axis(sequences[n].back(), n, {});
    }
  }
  for (std::size_t n = scan.carried; n < results.size(); ++n) results[n] = joined(std::move(sequences[n]), axes[n]);
  return results;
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
  const Scan scan{*body, x, carried, scanned_axes(call, "input", scanned),
                  scanned_axes(call, "output", body->outputs.size() - carried)};
  const Axis& steps = x[carried].layout[scan.axis_of_input(carried)];
  for (std::size_t n = carried; n < x.size(); ++n) {
    if (x[n].layout[scan.axis_of_input(n)] != steps) throw Error("its sequences do not run over the same steps");
  }
  return steps.rows.empty() ? within_row(call, scan, steps.extent()) : over_time(call, scan, steps);
}

}  // namespace weft::onnx
