// Values and slopes where a careless formula overflows, divides by zero or picks a side.

#include <cmath>
#include <limits>

#include "support.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void check_at(const Numbers& at, const std::function<Value(Value)>& f, const Numbers& value, const Numbers& slope) {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    Graph g({.precision = precision});
    const Value x = g.input("x", at.size());
    const Value y = f(x);
    check_value(y, {{{"x", at}}}, value);
    check_value(grad(sum(y), x), {{{"x", at}}}, slope);
  }
}

/// The largest error of the compiled `f` between `low` and `high`, in units in the last place.
double worst_ulps(Precision precision, Value (*f)(const Arg&), long double (*exact)(long double), double low,
                  double high) {
  Random random(1);
  Numbers x = random_numbers(random, 20'000, low, high);
  for (double& number : x) number = round_to(precision, number);
  Graph g({.precision = precision});
  const Numbers y = evaluate(f(g.input("x")), {{{"x", x}}});
  const int digits = precision == Precision::float32 ? 23 : 52;
  long double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double truth = exact(x[i]);
    worst = std::max(worst, std::abs(y[i] - truth) / std::ldexp(1.0L, std::ilogb(truth) - digits));
  }
  return static_cast<double>(worst);
}

}  // namespace

TEST_CASE("the branch not taken gives no NaN") {
  check_at({-9}, [](auto x) { return where(x > 0, sqrt(x), x); }, {-9}, {1});
  check_at({0}, [](auto x) { return max(log(x), -1); }, {-1}, {0});
  check_at({1000}, [](auto x) { return min(exp(x), 1); }, {1}, {0});
}

TEST_CASE("powers at their edges") {
  check_at({-3}, [](auto x) { return pow(x, 2); }, {9}, {-6});
  check_at({0}, [](auto x) { return pow(x, 0); }, {1}, {0});
  check_at({2}, [](auto b) { return pow(0, b); }, {0}, {0});
}

TEST_CASE("slopes at kinks") {
  check_at({0}, [](auto x) { return relu(x); }, {0}, {0});
  check_at({0}, [](auto x) { return abs(x); }, {0}, {0});
  check_at({0, 0}, [](auto x) { return norm(x); }, {0}, {0, 0});
  check_at({2}, [](auto x) { return max(x, x); }, {2}, {1});
}

TEST_CASE("activations and losses do not overflow") {
  check_at({1000, -1000}, [](auto x) { return softplus(x); }, {1000, 0}, {1, 0});
  check_at({1000, -1000}, [](auto x) { return sigmoid(x); }, {1, 0}, {0, 0});
  check_at({1000, -1000}, [](auto x) { return tanh(x); }, {1, -1}, {0, 0});
  check_at({1000, 0}, [](auto x) { return cross_entropy(x, x.graph().constant({0, 1})); }, {1000}, {1, -1});
}

TEST_CASE("functions pass NaN and infinity on") {
  Graph g;
  const Value x = g.input("x", 3);
  const Data data{{{"x", {nan, infinity, -infinity}}}};
  check_value(exp(x), data, {nan, infinity, 0});
  check_value(log(x), data, {nan, infinity, nan});
  check_value(tanh(x), data, {nan, 1, -1});
  check_value(sigmoid(x), data, {nan, 1, 0});
  check_value(atan(x), data, {nan, std::acos(0), -std::acos(0)}, 1e-7);
  check_value(sin(x), data, {nan, nan, nan});
  check_value(relu(x), data, {nan, infinity, 0});
}

TEST_CASE("no rewrite changes a result") {
  Graph g;
  const Value x = g.input("x", 2);
  check_value(0 * x, {{{"x", {nan, infinity}}}}, {nan, nan});
  check_value(x - x, {{{"x", {nan, infinity}}}}, {nan, nan});  // NOLINT(misc-redundant-expression)
  check_value((x + 1e30) - 1e30, {{{"x", {1, 1}}}}, {0, 0});
}

TEST_CASE("compiled functions are within 4 units in the last place") {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const double range = precision == Precision::float32 ? 86 : 700;
    CHECK(worst_ulps(precision, exp, expl, -range, range) < 4);
    CHECK(worst_ulps(precision, log, logl, 0.5, 2) < 4);
    CHECK(worst_ulps(precision, log, logl, 1e-30, 1e30) < 4);
    CHECK(worst_ulps(precision, tanh, tanhl, -10, 10) < 4);
    CHECK(worst_ulps(precision, tanh, tanhl, -0.01, 0.01) < 4);
    CHECK(worst_ulps(precision, sigmoid, [](long double x) { return 1 / (1 + expl(-x)); }, -range, 20) < 4);
    for (const double angle : {4.0, 5000.0, 3e6, 1e30}) {
      CHECK(worst_ulps(precision, sin, sinl, -angle, angle) < 4);
      CHECK(worst_ulps(precision, cos, cosl, -angle, angle) < 4);
    }
    CHECK(worst_ulps(precision, atan, atanl, -10, 10) < 4);
  }
}

TEST_CASE("a loss refuses operands of different shapes, and names both") {
  Graph g;
  CHECK_ERROR(mse(g.input("a", {3, 1}), g.input("b", 3)), "(3, 1) and (3)");
  CHECK_ERROR(mse(g.input("c", 1), g.input("b", 3)), "(1) and (3)");
}

}  // namespace weft::test
