#include "weft/graph/ir/cancel.hpp"

#include <atomic>
#include <thread>

#include "support.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/dump.hpp"
#include "weft/graph/runtime/jit.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/graph/transform/simplify.hpp"
#include "weft/graph/transform/tangent.hpp"
#include "weft/graph/transform/unroll.hpp"
#include "weft/models/core/plants/plant.hpp"
#include "weft/ops/layers.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {
namespace {

/// Asks `work` to stop once it is under way. It must last far longer than that takes.
void check_stops_midway(const std::function<void()>& work) {
  std::stop_source source;
  const CancelScope scope(source.get_token());
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    source.request_stop();
  });
  CHECK_THROWS_AS(work(), Cancelled);
}

}  // namespace

TEST_CASE("walks, transforms and passes throw within a scope that has been stopped, and work again after it") {
  Graph g;
  const Value x = g.input("x");
  const Value y = sum(elman(x, 2));
  const Value one = g.constant(1);
  Graph target;
  const std::vector<std::function<void()>> works{
      [&] { evaluation_order({y}); },
      [&] { components({y}); },
      [&] { differentiate(y); },
      [&] { tangent(y, {{x.id(), one}}); },
      [&] { simplify({y}, target); },
      [&] { unroll({y}, 3); },
      [&] { make_executor({{y}}, Plan::stream()); },
      [&] { make_executor({{y}}, Plan::stream(), interpreted); },
  };
  const std::stop_source source;
  source.request_stop();
  for (const auto& work : works) {
    {
      const CancelScope scope(source.get_token());
      CHECK_THROWS_AS(work(), Cancelled);
    }
    CHECK_NOTHROW(work());
  }
}

TEST_CASE("the threads of parallel_for are within the caller's scope, and begin nothing after a stop") {
  for (const std::size_t threads : {1U, 2U}) {
    const std::stop_source source;
    const CancelScope scope(source.get_token());
    std::atomic<std::size_t> within = 0;
    parallel_for(20, threads, [&](std::size_t) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));  // so that each thread gets some
      if (CancelScope::token() == source.get_token()) ++within;
    });
    CHECK(within == 20);

    std::atomic<std::size_t> begun = 0;
    const auto stop = [&](std::size_t) {
      ++begun;
      source.request_stop();
    };
    CHECK_THROWS_AS(parallel_for(100, threads, stop), Cancelled);
    CHECK(begun <= threads);
  }
}

TEST_CASE("no plant is called after a stop, in the next record, window or step") {
  const std::vector<std::size_t> one_record{50};
  for (const auto& [records, window] :
       {std::pair(std::vector<std::size_t>(50, 1), 1U), {one_record, 1}, {one_record, 0}}) {
    for (const ExecutorOptions& options : both_executors) {
      const std::stop_source source;
      const CancelScope scope(source.get_token());
      int calls = 0;
      const Plant plant({.name = "stopper", .inputs = {"a"}, .outputs = {"b"}, .simulate = [&](auto, auto) {
                           if (++calls == 7) source.request_stop();
                         }});
      Graph g;
      const Order order = Order::natural(50, records);
      const auto executor = make_executor({{plant(g.input("x"))}}, Plan::over(order, 1, window), options);
      Numbers numbers(50);
      CHECK_THROWS_AS(executor->run({{numbers.data()}, {numbers.data()}}, order), Cancelled);
      CHECK(calls == 7);
    }
  }
}

TEST_CASE("compiled code stops amid many batches, one huge batch, many windows or one huge window") {
  const Numbers x(2'000'000);
  const auto check_stops = [&](const std::function<Value(const Value&)>& net, const Order& order, std::size_t batch,
                               std::size_t window) {
    Graph g;
    const Program program{.updates = descend(differentiate(sum(net(g.input("x")))), Sgd{})};
    const auto executor = make_executor(program, Plan::over(order, batch, window));
    check_stops_midway([&] { executor->run({{x.data()}}, order, 0, order.records()); });
  };
  const auto of_width = [](std::size_t width) {
    return [=](const Value& input) { return tanh(dense(tanh(dense(input, width)), width)); };
  };
  const auto recurrent = [](const Value& input) { return elman(input, 256); };
  const Order rows = Order::natural(x.size(), {});
  check_stops(of_width(64), rows, 1, 0);
  check_stops(of_width(64), rows, x.size(), 0);
  check_stops(of_width(1024), rows, 256, 0);  // whose threads must all stop at one barrier
  check_stops(recurrent, Order::natural(x.size(), {x.size()}), 1, 4);
  check_stops([&](const Value& input) { return dense(stop_gradient(recurrent(input)), 1); },
              Order::natural(200'000, {200'000}), 1, 0);
}

TEST_CASE("a compile is abandoned inside LLVM, and one that is left alone gives the same bits") {
  Graph g;
  Value y = g.input("x", 4);
  for (int layer = 0; layer < 150; ++layer) y = sin(dense(y, 4));
  const std::string llvm_ir = dump_pass({{y}}, {}, "llvm");
  check_stops_midway([&] { compile::MachineCode::of(llvm_ir); });

  const Value small = tanh(dense(g.input("x", 4), 3));
  const auto compute = [&] { return evaluate(small, {{{"x", {1, 2, 3, 4}}}}); };
  const std::stop_source source;
  std::optional<CancelScope> scope(source.get_token());
  const Numbers within_scope = compute();
  scope.reset();
  CHECK(within_scope == compute());
}

}  // namespace weft::test
