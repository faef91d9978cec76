// Each comparison runs on a stand-in for the GPU, and on a real one if there is one.

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "stand_in.hpp"
#include "support.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/device/cuda.hpp"
#include "weft/graph/runtime/device/offload.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using device::Mapping;

constexpr ExecutorOptions on_gpu{.backend = Backend::cuda};

const std::string& why_no_gpu() {
  static const std::string reason = error_of([] { device::cuda_device(); });
  return reason;
}

void on_each_device(const std::function<void()>& compare) {
  if (why_no_gpu().empty()) {
    INFO("on the GPU");
    compare();
  }
  INFO("on the stand-in");
  StandIn stand_in;
  const device::UsingDevice chosen(stand_in);
  compare();
}

/// A net from three inputs to two targets, with random records of these lengths.
struct Regression {
  Regression(const GraphOptions& options, const std::function<Value(const Value&)>& hidden,
             const std::vector<std::size_t>& records)
      : graph(options), y(dense(hidden(graph.input("x", 3)), 2)), loss(mse(y, graph.input("target", 2))) {
    Random random(1);
    std::size_t rows = 0;
    for (const std::size_t length : records) rows += length;
    data.inputs = {{"x", random_numbers(random, 3 * rows)}, {"target", random_numbers(random, 2 * rows)}};
    if (rows > records.size()) data.records = records;
  }

  [[nodiscard]] Numbers weights() const {
    Numbers numbers;
    for (const std::string& name : graph.weights()) {
      std::ranges::copy(graph.variable(name).values, std::back_inserter(numbers));
    }
    return numbers;
  }

  Graph graph;
  Value y;
  Value loss;
  Data data;
};

std::vector<std::size_t> rows(std::size_t count) { return std::vector<std::size_t>(count, 1); }
Value tiny(const Value& x) { return tanh(dense(x, 4)); }
Value wide(const Value& x) { return tanh(dense(sigmoid(dense(x, 37, "front")), 21)); }
Value recurrent(const Value& x) { return gru(x, 3); }
Value delayed(const Value& x) { return concat({prev(elman(x, 3), 3), x * x.graph().constant({1, 2, 3})}); }

/// The outputs of a pass in reverse order, then every variable. A clone takes over after the first batch.
Numbers run_pass(const Executor& executor, const Regression& net, const Plan& plan) {
  Order order = natural_order({net.loss}, net.data);
  if (plan.longest == 1) std::ranges::reverse(order.rows);
  Numbers results(order.rows.size() * numbers_per_row(net.y));
  const Ports ports{executor.bind(net.data).inputs, {results.data()}};
  const auto first = executor.clone();
  first->run(ports, order, 0, plan.batch);
  const auto second = first->clone();
  second->run(ports, order, plan.batch, order.records() - plan.batch);
  for (std::size_t slot = 0; slot < second->variables().size(); ++slot) {
    std::ranges::copy(second->read(slot), std::back_inserter(results));
  }
  return results;
}

void check_pass(const Regression& net, std::size_t batch, std::size_t window, const device::OffloadOptions& options) {
  const Plan plan = Plan::over(natural_order({net.loss}, net.data), batch, window);
  const Sgd sgd{.rate = 0.05 / static_cast<double>(batch), .momentum = 0.5};
  const Program program{{net.y}, descend(differentiate(net.loss), sgd)};
  const auto offload = device::make_offload(completed(program), plan, device::current_device(), options);
  INFO("batch " << batch << ", window " << window);
  CHECK(difference(run_pass(*offload, net, plan), run_pass(*make_executor(program, plan, interpreted), net, plan)) <
        (net.graph.options().precision == Precision::float32 ? 1e-5 : 1e-12));
}

/// Returns how many stages there are.
std::size_t check_ptx_of_examples(bool distal) {
  std::size_t stages = 0;
  std::set<std::string> checked;  // stages that differ only in data or settings have the same code
  for (const auto& entry : std::filesystem::recursive_directory_iterator(example(""))) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".toml" || path.stem().string().ends_with("study")) continue;
    if ((path.parent_path().filename() == "distal") != distal) continue;
    const ModelFile file(path);
    const Rows& training = file.learner().training_rows();
    for (const ModelFile::Step& step : file.steps()) {
      if (!dependencies({step.loss}, Kind::plant).empty()) continue;
      INFO(path.string() << ", stage " << step.stage.name);
      const Plan plan = Plan::over(Order::natural(training.rows.size(), training.records), step.stage.batch_size(),
                                   step.stage.window);
      const Program program = completed({.updates = descend(differentiate(step.loss), Adam{})});
      const device::Kernel kernel(
          run_passes(device::gpu_compilation(program, plan, device::choose_mapping(program, plan))));
      ++stages;
      if (!checked.insert(kernel.llvm_ir).second) continue;
      const std::string ptx = ptx_of(kernel);
      CHECK(ptx.find(".entry weft(") != std::string::npos);
      CHECK(ptx.find(".extern .func") == std::string::npos);  // the driver has no library to link it with
    }
  }
  return stages;
}

}  // namespace

TEST_CASE("asking for a GPU that is missing is a clear error" * doctest::skip(why_no_gpu().empty())) {
  const Regression net({}, tiny, rows(4));
  CHECK_ERROR(train(net.loss, net.data, {}, {on_gpu}), "there is no usable GPU");
}

TEST_CASE("a thread or a block for each member agrees with the interpreter") {
  on_each_device([] {
    for (const Mapping mapping : {Mapping::thread, Mapping::block}) {
      INFO("mapping " << int(mapping));
      check_pass({{.members = 35}, tiny, rows(6)}, 1, 0, {mapping});
      check_pass({float64, tiny, rows(11)}, 4, 0, {mapping});
      check_pass({{.members = 2}, recurrent, {5, 2, 6, 1, 4}}, 2, 0, {mapping});
      check_pass({{.precision = Precision::float64, .members = 3}, delayed, {7, 3, 5}}, 2, 2, {mapping});
    }
  });
}

TEST_CASE("a block shares out tiles of awkward sizes, in a batch of several parts, around frozen weights") {
  on_each_device([] {
    Regression net({.precision = Precision::float64, .members = 2}, wide, rows(250));
    net.graph.freeze("front");
    check_pass(net, 101, 0, {});
  });
}

TEST_CASE("what does not fit in shared memory goes elsewhere, and members that do not fit in a launch take several") {
  StandIn cramped(1024);
  const device::UsingDevice chosen(cramped);
  check_pass({{.members = 70}, tiny, rows(3)}, 1, 0, {.mapping = Mapping::thread, .arenas_bytes = 0});
  check_pass({{.members = 3}, recurrent, {9, 9, 9, 9}}, 2, 0, {.mapping = Mapping::block, .arenas_bytes = 0});
}

TEST_CASE("only a tiny net in small batches of independent rows gets a thread for each member") {
  const auto mapping_of = [](const Regression& net, std::size_t batch) {
    const Plan plan = Plan::over(natural_order({net.loss}, net.data), batch, 0);
    return device::choose_mapping({.updates = descend(differentiate(net.loss), Adam{})}, plan);
  };
  CHECK(mapping_of({{}, tiny, rows(64)}, 1) == Mapping::thread);
  CHECK(mapping_of({{}, tiny, rows(64)}, 64) == Mapping::block);
  CHECK(mapping_of({{}, wide, rows(64)}, 1) == Mapping::block);
  CHECK(mapping_of({{}, recurrent, {4, 4}}, 1) == Mapping::block);
}

TEST_CASE("powers and the sines of huge angles need no C library") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Numbers special{-infinity, -3, -2, -1, -0.5, -0.0, 0, 0.3, 1, 2, 7.5, 0x1p60, infinity, std::nan("")};
  Data pairs;
  for (const double a : special) {
    for (const double b : special) {
      pairs.inputs["a"].push_back(a);
      pairs.inputs["b"].push_back(b);
    }
  }
  const Data angles{{{"a", {0.5, -5000.25, 3e6, -7.7e9, 3e13}}}};
  on_each_device([&] {
    for (const auto& [precision, tolerance] : {std::pair(Precision::float32, 2e-7), {Precision::float64, 1e-13}}) {
      Graph graph({precision});
      const Value a = graph.input("a");
      const Value power = pow(a, graph.input("b"));
      const Value waves = concat({sin(a), cos(a)});
      CHECK(difference(evaluate(power, pairs, on_gpu), evaluate(power, pairs, interpreted)) < tolerance);
      CHECK(difference(evaluate(waves, angles, on_gpu), evaluate(waves, angles, interpreted)) < tolerance);
      CHECK(std::isnan(evaluate(waves, {{{"a", {1e14}}}}, on_gpu)[0]));
    }
  });
}

TEST_CASE("training on a GPU gives the weights, scores and curves of the CPU") {
  const auto compare = [](const std::function<Regression()>& make, const Stage& stage) {
    const auto trained = [&](const ExecutorOptions& options) {
      const Regression net = make();
      const History history = train(net.loss, net.data, stage, {options});
      Numbers results = net.weights();
      for (const Outcome& outcome : history.members) {
        results.insert(results.end(), {outcome.score, static_cast<double>(outcome.epochs)});
        for (const auto& [epoch, loss] : outcome.curve)
          results.insert(results.end(), {static_cast<double>(epoch), loss});
      }
      return results;
    };
    const Numbers expected = trained({});
    on_each_device([&] { CHECK(difference(trained(on_gpu), expected) < 1e-4); });
  };
  compare([] { return Regression({.members = 40}, tiny, rows(9)); }, {.optimizer = Sgd{.momentum = 0.5},
                                                                      .by_member = {{"rate", {0.01, 0.05}}},
                                                                      .schedule = Schedule::cosine,
                                                                      .epochs = 50,
                                                                      .batch = 2});
  compare([] { return Regression({.members = 3}, recurrent, {6, 3, 5}); }, {.optimizer = Adam{.rate = 0.02},
                                                                            .clip = 1,
                                                                            .epochs = 30,
                                                                            .batch = 2,
                                                                            .window = 4,
                                                                            .stop = {.target = 0.2, .every = 7}});
}

TEST_CASE("a run on a GPU that is stopped resumes from its checkpoint, and ends with the same bits") {
  on_each_device([] {
    const Folder folder;
    const auto trained = [](const RunOptions& options) {
      const Regression net({.members = 3}, tiny, rows(7));
      train(net.loss, net.data, {.epochs = 60, .batch = 2}, options);
      return net.weights();
    };
    const Numbers whole = trained({on_gpu});
    Checkpoint stopped(folder / "run", false);
    CHECK(trained({on_gpu, [](const Progress& progress) { return progress.epoch < 43; }, &stopped, 0}) != whole);
    stopped.save();
    Checkpoint resumed(folder / "run", true);
    CHECK(trained({.executor = on_gpu, .checkpoint = &resumed}) == whole);
    CHECK(resumed.resumed() == 1);
  });
}

TEST_CASE("what a GPU cannot do is refused by name") {
  StandIn stand_in;
  const device::UsingDevice chosen(stand_in);
  const Regression net({.members = 2}, tiny, rows(4));
  CHECK_ERROR(train(net.loss, net.data, {.optimizer = LevenbergMarquardt{}}, {on_gpu}), "'lm' does not run on a GPU");
  CHECK_ERROR(train(net.loss, net.data, {.optimizer = Lbfgs{}}, {on_gpu}), "'lbfgs' does not run on a GPU");
  CHECK_ERROR(make_executor({{net.y}}, Plan::stream(), on_gpu), "does not predict row by row");
  const Plant plant({.name = "echo", .inputs = {"a", "b"}, .outputs = {"c", "d"}, .simulate = [](auto in, auto out) {
                       std::ranges::copy(in, out.begin());
                     }});
  CHECK_ERROR(evaluate(plant(net.y), net.data, on_gpu), "'echo' cannot be called from a GPU");
}

// Between them these two take every example.
TEST_CASE("every stage of every distal example becomes PTX, unless it calls a plant" * doctest::skip(!WEFT_WITH_GPU)) {
  CHECK(check_ptx_of_examples(true) >= 4);
}

TEST_CASE("every stage of every other example becomes PTX" * doctest::skip(!WEFT_WITH_GPU)) {
  CHECK(check_ptx_of_examples(false) >= 6);
}

}  // namespace weft::test
