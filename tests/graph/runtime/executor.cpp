#include <limits>

#include "support.hpp"
#include "weft/graph/ir/limits.hpp"
#include "weft/models/core/plants/plant.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {

TEST_CASE("a run refuses ports without its outputs, and an order that does not fit its plan or its data") {
  Graph g;
  const Value y = g.input("x") + prev(g.input("x"));
  const Data data{{{"x", {1, 2, 3, 4}}}};
  const Order pairs = Order::natural(4, {2, 2});
  for (const ExecutorOptions& options : both_executors) {
    const auto executor = make_executor({.outputs = {y}}, Plan::over(pairs, 2, 0), options);
    Ports ports = executor->bind(data);
    CHECK_ERROR(executor->run(ports, pairs), "1 outputs, but the ports have 1 and 0");

    Numbers results(4);
    ports.outputs = {results.data()};
    CHECK_ERROR(executor->run(ports, Order::natural(4, {3, 1})), "do not fit the plan");
    CHECK_ERROR(executor->run(ports, Order::natural(4, {1, 1, 1, 1})), "do not fit the plan");
    CHECK_ERROR(executor->run(ports, Order::natural(8, {2, 2, 2, 2})), "visits row 7, but the data has 4 rows");
    CHECK_ERROR(executor->step(ports), "compiled for streaming");
    executor->run(ports, pairs);
    CHECK(results == Numbers{1, 3, 3, 7});

    const auto row_by_row = make_executor({.outputs = {2 * g.input("x")}}, {}, options);
    CHECK_ERROR(row_by_row->run(ports, pairs), "do not fit the plan");
  }
}

TEST_CASE("a plant computes with denormal numbers") {
  const auto simulate = [](auto a, auto b) {
    const volatile double tiny = std::numeric_limits<double>::min() / a[0];
    b[0] = tiny / std::numeric_limits<double>::min();
  };
  const Plant plant({.name = "tiny", .inputs = {"a"}, .outputs = {"b"}, .simulate = simulate});
  Graph g(float64);
  check_value(plant(g.input("x")), {{{"x", {4}}}}, {0.25});
}

TEST_CASE("the weights of a graph are limited in all, before they are allocated") {
  Graph g;
  g.parameter("small", 1);
  g.parameter("first", limits::elements, 0.0);
  CHECK_ERROR(g.parameter("second", limits::elements), "would have 268435457 weights");
}

}  // namespace weft::test
