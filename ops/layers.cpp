#include "weft/ops/layers.hpp"

#include <algorithm>
#include <cmath>

#include "weft/ops/ops.hpp"

namespace weft {
namespace {

Graph::Scope enter(const Value& x, const std::string& name, const char* kind) {
  Graph graph = x.graph();
  return graph.scope(name.empty() ? graph.next_name(kind) : name);
}

Value weighted(const Value& x, std::size_t width) {
  return matmul(x.graph().parameter("weight", {width, x.width()}), x);
}

Value affine(const Value& x, std::size_t width, const Init& bias = 0.0) {
  const Value product = weighted(x, width);
  return product + x.graph().parameter("bias", width, bias);
}

/// This limit gives R a spectral radius near 0.6, so a fresh loop forgets rather than explodes.
Value fed_back(const Value& before, std::size_t gates) {
  const std::size_t width = before.width();
  const Uniform init{1 / std::sqrt(static_cast<double>(width))};
  return matmul(before.graph().parameter("feedback", {gates * width, width}, init), before);
}

Value close_loop(const Value& declared, const Value& value) {
  declared.graph().define(declared, value);
  return declared;
}

}  // namespace

Value dense(const Arg& x, std::size_t width, const std::string& name) {
  const auto scope = enter(x, name, "dense");
  return affine(x, width);
}

Value linear(const Arg& x, std::size_t width, const std::string& name) {
  const auto scope = enter(x, name, "linear");
  return weighted(x, width);
}

Value diagonal(const Arg& x, const std::string& name) {
  const auto scope = enter(x, name, "diagonal");
  return x.graph().parameter("weight", x.shape(), 0.0) * x;
}

Value elman(const Arg& x, std::size_t width, const std::string& name) {
  const auto scope = enter(x, name, "elman");
  const Value h = x.graph().declare("h", width);
  const Value driven = affine(x, width);
  return close_loop(h, tanh(driven + fed_back(prev(h), 1)));
}

Value gru(const Arg& x, std::size_t width, const std::string& name) {
  const auto scope = enter(x, name, "gru");
  const Value h = x.graph().declare("h", width);
  const Value before = prev(h);
  const Values driven = split(affine(x, 3 * width), 3);
  const Values recalled = split(fed_back(before, 3), 3);
  const Value reset = sigmoid(driven[0] + recalled[0]);
  const Value update = sigmoid(driven[1] + recalled[1]);
  const Value candidate = tanh(driven[2] + reset * (recalled[2] + x.graph().parameter("feedback_bias", width, 0.0)));
  return close_loop(h, candidate + update * (before - candidate));
}

Value lstm(const Arg& x, std::size_t width, const std::string& name) {
  const auto scope = enter(x, name, "lstm");
  const Value h = x.graph().declare("h", width);
  const Value cell = x.graph().declare("cell", width);
  std::vector<double> bias(4 * width);
  std::fill_n(&bias[width], width, 1);
  const Value driven = affine(x, 4 * width, bias);
  const Values gates = split(driven + fed_back(prev(h), 4), 4);
  const Value kept = sigmoid(gates[1]) * prev(cell);
  const Value written = sigmoid(gates[0]);
  close_loop(cell, kept + written * tanh(gates[2]));
  const Value shown = sigmoid(gates[3]);
  return close_loop(h, shown * tanh(cell));
}

}  // namespace weft
