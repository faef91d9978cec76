#include "support.hpp"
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

}  // namespace weft::test
