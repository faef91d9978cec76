#include "weft/graph/transform/autodiff.hpp"

#include <cmath>

#include "support.hpp"
#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/transform/tangent.hpp"
#include "weft/models/core/plants/plant.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {

TEST_CASE("a shared node counts once for each use, and a second pass gives the same gradient") {
  Graph g;
  const Value x = g.input("x");
  const Value u = x * x;
  const Value y = u * u + u;
  const Data data{{{"x", {3}}}};
  check_value(y, data, {90});
  check_value(grad(y, x), data, {114});
  check_value(grad(y, x), data, {114});
}

TEST_CASE("a weight's gradient is summed over the rows") {
  Graph g;
  const Value loss = sum(g.input("x", 2) + g.parameter("bias", 2));
  check_value(differentiate(loss).at("bias"), {{{"x", Numbers(6)}}}, {3, 3});
}

TEST_CASE("a frozen weight gets no gradient but passes one on") {
  Graph g;
  const Value y = g.parameter("f", 1, 3.0) * (g.parameter("g") * g.input("x"));
  g.freeze("f");
  const Gradients gradients = differentiate(y);
  CHECK_FALSE(gradients.contains("f"));
  check_value(gradients.at("g"), {{{"x", {1}}}}, {3});
}

TEST_CASE("stop_gradient keeps the value and blocks the gradient") {
  Graph g;
  const Value x = g.input("x");
  const Value y = x * stop_gradient(x);
  check_value(y, {{{"x", {3}}}}, {9});
  check_value(grad(y, x), {{{"x", {3}}}}, {3});
}

TEST_CASE("a loss may contain a derivative by an input") {
  Graph g(float64);
  const Value x = g.input("x", 2);
  const Value u = sum(tanh(matmul(g.parameter("w", {4, 2}), x)));
  const Value loss = mse(grad(u, x), cos(x));
  const Data data{{{"x", {0.1, -0.4, 0.7, 0.3}}}};
  const Value gradient = differentiate(loss).at("w");
  CHECK(finite_difference_error(loss, gradient, "w", data) < 1e-8);
  check_value(gradient, data, evaluate(gradient, data, interpreted), 1e-13);
}

TEST_CASE("only a scalar can be differentiated") {
  Graph g;
  CHECK_ERROR(differentiate(g.parameter("w", 3)), "this has shape (3)");
}

TEST_CASE("the gradient of the largest element goes to it, and is shared at a tie") {
  Graph g(float64);
  const Value x = g.input("x", 3);
  const Data data{{{"x", {1, 5, 2, 4, 4, -1}}}};
  check_value(grad(3 * largest(x), x), data, {0, 3, 0, 1.5, 1.5, 0});
  check_value(tangent(largest(x), {{x.id(), g.constant({10, 20, 30})}}), data, {20, 15});
}

TEST_CASE("a derivative by a slice counts every way in which its elements are read") {
  Graph g(float64);
  const Value x = g.input("x", 3);
  const Value y = sum(square(x)) + 10 * slice(x, 1, 2);
  const Value part = slice(slice(x, 1, 3), 0, 1);
  const Data data{{{"x", {1, 2, 3}}}};
  check_value(grad(y, part), data, {14});
  check_value(differentiate(y, {part})[0], data, {14});
  check_value(tangent(y, {{part.id(), g.constant(1)}}), data, {14});
}

TEST_CASE("a derivative is zero by what is not read, and refused by an expression that is written twice") {
  Graph g(float64);
  const Value x = g.input("x", 2);
  const Value t = g.input("t");
  const Value u = sum(3 * x);
  const Data data{{{"x", {1, 2}}, {"t", {5}}}, {1}};
  check_value(grad(u, t), data, {0});
  check_value(grad(u, 2 * t), data, {0});
  check_value(grad(sum(grad(u, x)), x), data, {0, 0});
  check_value(grad(prev(t), t), data, {0});
  CHECK_ERROR(grad(square(2 * t), 2 * t), "give that value a name");
  CHECK_ERROR(differentiate(square(2 * t), {2 * t}), "give that value a name");
}

TEST_CASE("forward mode refuses a plant as reverse mode does, unless a model lends it a slope") {
  const Plant triple(
      {.name = "triple", .inputs = {"a"}, .outputs = {"b"}, .simulate = [](auto a, auto b) { b[0] = 3 * a[0]; }});
  Graph g(float64);
  const Value x = g.input("x");
  CHECK_ERROR(tangent(triple(x), {{x.id(), g.constant(1)}}), "reaches the plant 'triple'");
  check_value(tangent(distal(triple(x), 2 * x), {{x.id(), g.constant(1)}}), {{{"x", {1}}}}, {2});
}

TEST_CASE("a function that is flat where a part of it is infinite has a slope of zero, in both modes") {
  Graph g(float64);
  const Value x = g.input("x");
  const Value k = g.parameter("k", 1, 2.0);
  const Value n = g.parameter("n", 1, 0.5);
  for (const Value& y : {pow(x / k, n), 1 / (1 + pow(k / x, n)), exp(-k / x), exp(n * log(x / k)), atan(k / x),
                         1 / (1 + exp(k * n * (1000 + x)))}) {
    for (const Value& weight : {k, n}) {
      check_value(differentiate(y, {weight})[0], {{{"x", {0}}}}, {0});
      check_value(tangent(y, {{weight.id(), g.constant(1)}}), {{{"x", {0}}}}, {0});
    }
  }
}

TEST_CASE("in forward mode, what does not change adds nothing even where the slope is infinite") {
  Graph g(float64);
  const Value x = g.input("x", 2);
  const Value rate = g.input("rate", 2);
  const Data data{{{"x", {0, 4}}, {"rate", {0, 2}}}};
  check_value(tangent(log(x), {{x.id(), rate}}), data, {0, 0.5});
  check_value(tangent(x * x, {{x.id(), rate}}), data, {0, 16});  // each operand has its share
  // Other ops have no such guard, so their tangents stay linear in the rate at zero.
  check_value(grad(sum(tangent(3 * x, {{x.id(), rate}})), rate), data, {3, 3});
  // The change of a single element is that of each element that it is repeated to.
  const Value shift = g.parameter("shift");
  check_value(tangent(x + shift, {{shift.id(), g.constant(5)}}), data, {5, 5});
}

TEST_CASE("beneath a gate, only a NaN that meets a zero gradient becomes zero") {
  Graph g(float64);
  const Value x = g.input("x");
  check_value(grad(where(x > 0, log(x), 0), x), {{{"x", {0, 4}}}}, {0, 0.25});
  check_value(grad(where(x < 5, sqrt(x), 0), x), {{{"x", {-1}}}}, {std::nan("")});
  // At 1 the gradient that reaches the logarithm is zero by chance, and its own slope is not.
  check_value(grad(grad(where(x > 0, square(log(x)), 0), x), x), {{{"x", {1}}}}, {2});
}

TEST_CASE("an elementwise op may not mix its elements, in its value or in its gradient") {
  const Op unit = elementwise({.name = "unit",
                               .value = [](auto v) { return v / norm(v); },
                               .gradient = [](auto, auto, auto dy) { return dy; }});
  const Op clipped = elementwise({.name = "clipped",
                                  .value = [](auto v) { return v; },
                                  .gradient = [](auto, auto, auto dy) { return dy / norm(dy); }});
  Graph g;
  const Value x = g.input("x", 3);
  CHECK_ERROR(unit(x), "'unit' may use only elementwise ops, and 'sum' is none");
  CHECK_ERROR(grad(sum(clipped(x)), x), "'clipped' may use only elementwise ops");
}

}  // namespace weft::test
