// ONNX's recurrent layers. Their weights get the names and the order of gates that Weft's own layers have. The cells
// are written again here, since ONNX's have starting states, peepholes and other activations.

#include <algorithm>

#include <fmt/core.h>

#include "weft/models/formats/onnx/scan.hpp"
#include "weft/ops/ops.hpp"

namespace weft::onnx {
namespace {

enum Input : std::uint8_t { sequence, weight, feedback, bias, lengths, first_start, second_start, peepholes };

/// The states after a step, from its input and the states before. The first is the output.
using Cell = std::function<Values(const Value& x, const Values& before)>;
using Activation = Value (*)(const Arg&);

/// The weights of one layer, by gates.
class Gates {
 public:
  /// `order` has ONNX's number for each of the gates.
  Gates(Call& call, Indices order) : call_(&call), order_(std::move(order)) {
    const Tensor& recurrent = call.known(feedback);
    width_ = recurrent.layout[recurrent.axis(2)].size;
    call.require("hidden_size", width_);
    if (width_ == 0) throw Error("it has no units");
  }

  [[nodiscard]] std::int64_t width() const { return width_; }

  /// Some gates of an input that holds `count` of them. Names such as "W" say less than the role, so they are dropped.
  [[nodiscard]] Tensor part(Input input, std::size_t count, const Indices& gates) const {
    const Tensor& all = call_->known(input);
    const auto blocks = static_cast<std::int64_t>(count);
    if (all.rank() < 2 || all.layout[0].size != 1 || all.layout[1].size != blocks * width_) {
      throw Error(fmt::format("input {} has shape {}, not {} gates of {} units", int{input}, to_string(all.layout),
                              count, width_));
    }
    Tensor chosen = taken(reshaped(all, {blocks, std::ssize(all.numbers) / blocks}), 0, gates);
    if (!chosen.weight.empty()) chosen.weight.insert(0, "gates of ");
    return chosen;
  }

  [[nodiscard]] Value matrix(Input input, const std::string& role, const Indices& gates) const {
    const Tensor chosen = part(input, order_.size(), gates);
    const std::size_t rows = gates.size() * static_cast<std::size_t>(width_);
    return call_->value(chosen, role, Shape(rows, chosen.numbers.size() / rows));
  }
  [[nodiscard]] Value matrix(Input input, const std::string& role) const { return matrix(input, role, order_); }

  /// W x + b. ONNX has a second bias, that of the feedback, which is added in for the first `merged` gates.
  [[nodiscard]] std::function<Value(const Value&)> drive(std::size_t merged) const {
    const Value w = matrix(weight, "weight");
    if (!call_->has(bias)) return [=](const Value& x) { return matmul(w, x); };
    Tensor total = part(bias, 2 * order_.size(), order_);
    for (std::size_t gate = 0; gate < merged; ++gate) {
      const std::vector<double> second = feedback_bias(order_[gate]).numbers;
      for (std::size_t i = 0; i < second.size(); ++i) total.numbers[gate * second.size() + i] += second[i];
    }
    return [=, b = call_->value(total, "bias")](const Value& x) { return matmul(w, x) + b; };
  }
  [[nodiscard]] Tensor feedback_bias(std::size_t gate) const {
    return part(bias, 2 * order_.size(), {order_.size() + gate});
  }

 private:
  Call* call_;
  Indices order_;
  std::int64_t width_ = 0;
};

std::vector<Activation> activations(Call& call, const Names& usual) {
  static const std::map<std::string, Activation> known{{"Sigmoid", sigmoid}, {"Tanh", tanh}, {"Relu", relu}};
  const Names names = call.attribute<Names>("activations").value_or(usual);
  if (names.size() < usual.size()) Call::refuse_attribute("activations");
  std::vector<Activation> functions;
  for (const std::string& name : names) {
    if (!known.contains(name)) throw Error(fmt::format("the activation {} is not supported", name));
    functions.push_back(known.at(name));
  }
  return functions;
}

Cell rnn_cell(Call& call, const Gates& gates) {
  const Activation activation = activations(call, {"Tanh"})[0];
  const auto drive = gates.drive(1);
  return [=, r = gates.matrix(feedback, "feedback")](const Value& x, const Values& before) {
    return Values{activation(drive(x) + matmul(r, before[0]))};
  };
}

Cell gru_cell(Call& call, const Gates& gates) {
  const auto f = activations(call, {"Sigmoid", "Tanh"});
  const bool resets_last = call.integer("linear_before_reset", 0) != 0;
  const auto drive = gates.drive(resets_last ? 2 : 3);
  const Value r = resets_last ? gates.matrix(feedback, "feedback") : gates.matrix(feedback, "feedback", {1, 0});
  const Value r_candidate = resets_last ? Value() : gates.matrix(feedback, "candidate_feedback", {2});
  const Value b = resets_last && call.has(bias) ? call.value(gates.feedback_bias(2), "feedback_bias") : Value();
  return [=](const Value& x, const Values& before) {
    const Value& h = before[0];
    const Values driven = split(drive(x), 3);
    const Values recalled = split(matmul(r, h), resets_last ? 3 : 2);
    const Value reset = f[0](driven[0] + recalled[0]);
    const Value update = f[0](driven[1] + recalled[1]);
    const Value memory =
        resets_last ? reset * (b.empty() ? recalled[2] : recalled[2] + b) : matmul(r_candidate, reset * h);
    const Value candidate = f[1](driven[2] + memory);
    return Values{candidate + update * (h - candidate)};
  };
}

Cell lstm_cell(Call& call, const Gates& gates) {
  call.require<std::int64_t>("input_forget", 0);
  const auto f = activations(call, {"Sigmoid", "Tanh", "Tanh"});
  const auto drive = gates.drive(4);
  const Value r = gates.matrix(feedback, "feedback");
  const Values peeps =
      call.has(peepholes) ? split(call.value(gates.part(peepholes, 3, {0, 2, 1}), "peephole"), 3) : Values();
  return [=](const Value& x, const Values& before) {
    const Values sums = split(drive(x) + matmul(r, before[0]), 4);
    const auto gate = [&](const Value& sum, std::size_t peep, const Value& cell) {
      return f[0](peeps.empty() ? sum : sum + peeps[peep] * cell);
    };
    const Value kept = gate(sums[1], 1, before[1]) * before[1];
    const Value cell = kept + gate(sums[0], 0, before[1]) * f[1](sums[2]);
    return Values{gate(sums[3], 2, cell) * f[2](cell), cell};
  };
}

/// Where a state begins; empty for zero.
Value start_of(Call& call, std::size_t input, const Layout& layout) {
  if (!call.has(input) || call.input(input).is_zero()) return {};
  return call.spread(call.input(input), layout, input == first_start ? "start" : "cell_start");
}

/// Steps `cell` through time. Returns the states, each for every step.
Values looped(const Cell& cell, const Value& x, const Values& starts, std::size_t width) {
  Graph graph = x.graph();
  Values states;
  Values before;
  for (const Value& start : starts) {
    states.push_back(graph.declare(states.empty() ? "h" : "cell", width, x.type().precision));
    before.push_back(delayed_from(states.back(), start));
  }
  const Values after = cell(x, before);
  for (std::size_t n = 0; n < states.size(); ++n) graph.define(states[n], after[n]);
  return states;
}

/// Steps `cell` through the `steps` parts of one row. Returns the output of every step, then the last states.
Values unrolled(const Cell& cell, const Value& x, Values states, std::size_t width, std::size_t steps) {
  const Type type{.shape = width, .precision = x.type().precision};
  for (Value& state : states) {
    state = state.empty() ? x.graph().constant({0}, type) : broadcast(state, state.type().with(type.shape));
  }
  require_room(x.graph(), steps);
  std::vector<Arg> outputs;
  for (const Value& step : split(x, steps)) {
    states = cell(step, states);
    outputs.emplace_back(states[0]);
    require_room(x.graph(), 0);
  }
  states.insert(states.begin(), concat(outputs));
  return states;
}

/// ONNX has steps, directions, batch and units in this order, unless `layout` puts the batch first.
Tensors layer(Call& call, const Indices& order, std::size_t state_count, Cell (*make_cell)(Call&, const Gates&)) {
  call.require<std::string>("direction", "forward");
  const bool batch_first = call.integer("layout", 0) != 0;
  const Tensor x = transposed(call.input(sequence), batch_first ? Indices{1, 0, 2} : Indices{0, 1, 2});
  const Axis& time = x.layout[0];
  const Axis& batch = x.layout[1];
  x.require_within_row(2);
  if (batch.extent() != 1) throw Error("each row must be one sequence, or one step of one");
  if (call.has(lengths) && !std::ranges::all_of(call.integers(lengths), [&](auto n) { return n == time.size; })) {
    throw Error("sequences of different lengths are not supported; give each as a record");
  }

  const Gates gates(call, order);
  const Cell cell = make_cell(call, gates);
  const Axis units{gates.width()};
  const Layout of_state = batch_first ? Layout{batch, {}, units} : Layout{{}, batch, units};
  Values starts;
  for (std::size_t n = 0; n < state_count; ++n) starts.push_back(start_of(call, first_start + n, of_state));

  Values results;
  if (time.rows.empty()) {
    results = unrolled(cell, call.value(x), starts, units.extent(), time.extent());
  } else {
    call.take_for_time(time);
    results = looped(cell, call.value(x), starts, units.extent());
    results.insert(results.begin(), Value(results[0]));  // each step is the last one in its turn
  }
  const Layout of_steps = batch_first ? Layout{batch, time, {}, units} : Layout{time, {}, batch, units};
  Tensors outputs;
  for (const Value& result : results) outputs.push_back({outputs.empty() ? of_steps : of_state, x.element, result});
  return outputs;
}

}  // namespace

OpTable recurrent_ops() {
  return {
      {"RNN", [](Call& call) { return layer(call, {0}, 1, rnn_cell); }},
      // ONNX's gates are update, reset, candidate.
      {"GRU", [](Call& call) { return layer(call, {1, 0, 2}, 1, gru_cell); }},
      // ONNX's gates are input, output, forget, candidate.
      {"LSTM", [](Call& call) { return layer(call, {0, 2, 3, 1}, 2, lstm_cell); }},
      {"Scan", scan_op},
      {"Loop", loop_op},
  };
}

}  // namespace weft::onnx
