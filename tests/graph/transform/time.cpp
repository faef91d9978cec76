#include <limits>

#include "support.hpp"
#include "weft/graph/compile/passes.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {
namespace {

/// h = w * prev(h) + x, with w = 0.5.
Value leaky_sum(Graph& g) {
  Value h = g.declare("h");
  g.define(h, g.parameter("w", 1, 0.5) * prev(h) + g.input("x"));
  return h;
}

/// The gradient of the last step's h by w, gathered over windows of `window` steps.
double last_step_gradient(std::size_t window, const ExecutorOptions& options) {
  Graph g;
  const Value h = leaky_sum(g);
  const Value total = g.add({"total", {}, Variable::Role::state, {0}});
  const Program program{.updates = {{total, total + differentiate(h * (g.step() == 2)).at("w")}}};
  const Order order = Order::natural(3, {3});
  const auto executor = make_executor(program, Plan::over(order, 1, window), options);
  executor->run(executor->bind({{{"x", {1, 0, 0}}}}), order);
  return executor->read(executor->slot("total"))[0];
}

}  // namespace

TEST_CASE("the gradient goes back to the start of the window and no further") {
  for (const ExecutorOptions& options : both_executors) {
    CHECK(last_step_gradient(0, options) == 1);
    CHECK(last_step_gradient(10, options) == 1);
    CHECK(last_step_gradient(1, options) == 0.5);
  }
}

TEST_CASE("all delays move at once") {
  Graph g;
  const Value a = g.declare("a");
  const Value b = g.declare("b");
  g.define(a, prev(b, 1, 1));
  g.define(b, prev(a, 1, 2));
  check_value(concat({a, b}), {.records = {3}}, {1, 2, 2, 1, 1, 2});
}

TEST_CASE("long delays, start values and tapped delay lines") {
  Graph g;
  const Value x = g.input("x");
  const Data data{{{"x", {1, 2, 3, 4}}}, {4}};
  check_value(prev(x, 3, 7), data, {7, 7, 7, 1});
  check_value(prev(x, 9), data, {0, 0, 0, 0});
  check_value(taps(x, 2), data, {0, 0, 1, 0, 2, 1, 3, 2});
  check_value(differentiate(prev(x, 3, g.parameter("start"))).at("start"), data, {3});
}

TEST_CASE("state does not leak from one record to the next") {
  Graph g;
  const Value h = leaky_sum(g);
  const Data both{{{"x", {8, 8, 8, 4, 0}}}, {3, 2}};
  check_value(h, {{{"x", {4, 0}}}, {2}}, {4, 2});
  check_value(h, both, {8, 12, 14, 4, 2});
  check_value(sum_over(h, Axes::data), both, {40});  // this one runs the records side by side
}

TEST_CASE("the padding of a short record adds nothing, even if it overflows") {
  Graph g;
  const Value h = g.declare("h");
  g.define(h, g.parameter("w", 1, 1.0) * square(prev(h)) + g.input("x"));
  const Data data{{{"x", {0, 1e30, 1, 0, 0, 0, 0}}}, {2, 5}};
  check_value(differentiate(h).at("w"), data, {1 + 3 + 7 + 15});
}

TEST_CASE("stepping one sample at a time gives the whole record's values") {
  Graph g;
  const Value y = leaky_sum(g) + prev(g.input("x"), 2, 5);
  const Numbers x{1, 2, 3, 4};
  const Numbers expected = evaluate(y, {{{"x", x}}, {4}}, interpreted);
  for (const ExecutorOptions& options : both_executors) {
    const auto executor = make_executor({.outputs = {y}}, Plan::stream(), options);
    for (int record = 0; record < 2; ++record) {
      Numbers found(x.size());
      executor->reset();
      for (std::size_t t = 0; t < x.size(); ++t) executor->step({{&x[t]}, {&found[t]}});
      CHECK(found == expected);
    }
  }
}

TEST_CASE("a loop on rows that are not a sequence is refused") {
  Graph g;
  CHECK_ERROR(evaluate(leaky_sum(g), {{{"x", {1, 2}}}}), "not declared a sequence");
}

TEST_CASE("the size of the generated code does not depend on the number of steps") {
  Graph g;
  const Program program{.updates = descend(differentiate(square(leaky_sum(g))), Sgd{})};
  const auto statements = [&](std::size_t steps) {
    const Plan plan = Plan::over(Order::natural(steps, {steps}), 1, 0);
    return compile::run_passes({program, plan, {}}).lowered.module.functions.back().body.size();
  };
  CHECK(statements(10) == statements(10'000));
}

TEST_CASE("denormal numbers are flushed inside a run, and only there") {
  Graph g(float64);
  const Value h = leaky_sum(g);
  Numbers impulse(1060);
  impulse[0] = 1;
  for (const ExecutorOptions& options : both_executors) {
    CHECK(evaluate(h, {{{"x", impulse}}, {impulse.size()}}, options).back() == 0);
    const auto stream = make_executor({.outputs = {h}}, Plan::stream(), options);
    double last = 0;
    for (const double& x : impulse) stream->step({{&x}, {&last}});
    CHECK(last == 0);
    const volatile double smallest = std::numeric_limits<double>::min();
    CHECK(smallest / 2 > 0);
  }
}

}  // namespace weft::test
