// Seeded random graphs with loops and shared nodes.

#include <fmt/core.h>

#include "support.hpp"
#include "weft/graph/transform/unroll.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {
namespace {

class RandomNet {
 public:
  RandomNet(std::uint64_t seed, const GraphOptions& options, std::vector<std::size_t> widths)
      : graph(options), random_(seed), widths_(std::move(widths)), loops_(seed % 3) {
    pool_ = {graph.input("x", width()), graph.input("z", width())};
    Values states;
    for (std::size_t n = 0; n < loops_; ++n) {
      states.push_back(graph.declare(fmt::format("h{}", n), width()));
      pool_.push_back(prev(states.back(), 1 + random_.below(3)));
    }
    pool_.push_back(layer(concat({pool_[0], pool_.back()}), width()));
    for (std::size_t n = 4 + random_.below(8); n > 0; --n) pool_.push_back(next());
    for (const Value& state : states) graph.define(state, tanh(layer(pick(), state.width())));
    const std::size_t outputs = width();  // Compilers order arguments differently, and a seed must name one graph.
    y = layer(concat({pool_.back(), pick()}), outputs);
    loss = mean(square(y)) + mean(pool_[loops_ + 2]);
    if (random_.below(3) == 0) graph.freeze("w2");
  }

  /// `count` records of up to `longest` steps.
  Data data(std::size_t count, std::size_t longest, bool equal_lengths) {
    Data result;
    std::size_t rows = 0;
    while (result.records.size() < count) {
      rows += result.records.emplace_back(equal_lengths ? longest : 1 + random_.below(longest));
    }
    for (const Value& input : {pool_[0], pool_[1]}) {
      result.inputs[input.name()] = random_numbers(random_, rows * input.width());
    }
    return result;
  }

  Graph graph;
  Value y;
  Value loss;

 private:
  std::size_t width() { return widths_[random_.below(widths_.size())]; }
  Value pick() { return pool_[pool_.size() - 1 - random_.below(1 + random_.below(pool_.size()))]; }
  Value weight(Shape shape) { return graph.parameter(fmt::format("w{}", weights_++), shape); }

  Value layer(const Value& x, std::size_t outputs) {
    const Value product = matmul(weight({outputs, x.width()}), x);
    return product + weight(outputs);
  }

  Value next() {
    const Value a = pick();
    const Value other = pick();
    const auto fitted = [&] { return other.width() == a.width() ? other : layer(other, a.width()); };
    switch (random_.below(loops_ > 0 ? 12 : 11)) {
      case 0: return tanh(layer(a, width()));
      case 1: return sigmoid(a) * fitted();
      case 2: return a - 0.5 * fitted();
      case 3: return softmax(a);
      case 4: return concat({a, other});
      case 5: return slice(a, random_.below(a.width()), a.width());
      case 6: return a * mean(other);
      case 7: return matmul(a, weight({a.width(), width()}));
      case 8: return softplus(a * weight(a.width()));
      case 9: {
        const Value tied = weight({a.width(), a.width()});
        return matmul(tanh(matmul(tied, a)), tied);
      }
      case 10: return sin(a) + weight(1);
      default: return prev(a, 1 + random_.below(2), weight(a.width()));
    }
  }

  Random random_;
  std::vector<std::size_t> widths_;
  std::size_t loops_;
  std::size_t weights_ = 0;
  Values pool_;
};

/// The outputs of one epoch of training, then every variable.
Numbers run_epoch(const Program& program, const Data& data, const Order& order, const Plan& plan,
                  const ExecutorOptions& options) {
  const auto executor = make_executor(program, plan, options);
  Numbers results(order.rows.size() * numbers_per_row(program.outputs[0]));
  executor->run({executor->bind(data).inputs, {results.data()}}, order);
  for (std::size_t slot = 0; slot < executor->variables().size(); ++slot) {
    std::ranges::copy(executor->read(slot), std::back_inserter(results));
  }
  return results;
}

void check_training(std::uint64_t seed) {
  Random random = Random(seed).fork("plan");
  const auto one_of = [&](std::initializer_list<std::size_t> list) { return list.begin()[random.below(list.size())]; };
  const Precision precision = random.below(2) == 0 ? Precision::float32 : Precision::float64;
  const std::size_t members = one_of({1, 1, 1, 3, 18});
  RandomNet net(seed, {.precision = precision, .members = members}, {1, 2, 7, 9, 17, members > 1 ? 4U : 61U});

  const std::size_t batch = one_of({1, 1, 3, 16, 33, members > 1 ? 2U : 200U});
  const bool regular = random.below(2) == 0;
  const Data data = net.data(2 * batch + (regular ? 0 : 1), seed % 3 == 0 ? 1 : 6, regular);
  const Order order = natural_order({net.loss}, data);
  const Plan plan = Plan::over(order, batch, one_of({0, 0, 1, 4}));
  const Sgd sgd{.rate = 0.02 / static_cast<double>(batch), .momentum = 0.5};
  const Program program{{net.y}, descend(differentiate(net.loss), sgd)};
  ExecutorOptions options{.lanes = one_of({4, 8, 16}), .poison_buffers = true};

  INFO("seed " << seed << ": batch " << batch << ", window " << plan.window << ", members " << members);
  const Numbers compiled = run_epoch(program, data, order, plan, options);
  CHECK(difference(compiled, run_epoch(program, data, order, plan, interpreted)) <
        (precision == Precision::float32 ? 1e-4 : 1e-12));
  if (seed % 4 == 0) {
    options.reuse_buffers = false;
    CHECK(difference(compiled, run_epoch(program, data, order, plan, options)) == 0);
  }
}

/// A sixth of the seeds, so that the parts can run side by side.
void check_training_part(std::uint64_t part) {
  constexpr std::uint64_t parts = 6;
  const char* more = std::getenv("WEFT_RANDOM_GRAPHS");  // NOLINT(concurrency-mt-unsafe)
  const std::uint64_t seeds = more != nullptr ? std::stoul(more) : 72;
  for (std::uint64_t seed = seeds * part / parts; seed < seeds * (part + 1) / parts; ++seed) check_training(seed);
}

}  // namespace

TEST_CASE("gradients of random graphs agree with finite differences") {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    RandomNet net(seed, float64, {1, 2, 3});
    const Data data = net.data(2, 5, false);
    for (const auto& [name, gradient] : differentiate(net.loss)) {
      CHECK_MESSAGE(finite_difference_error(net.loss, gradient, name, data) < 1e-6, "seed " << seed << ", " << name);
    }
  }
}

TEST_CASE("unrolling commutes with differentiating") {
  constexpr std::size_t steps = 5;
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    RandomNet net(seed, float64, {1, 2, 3});
    const Data data = net.data(1, steps, true);
    Data by_step;
    for (const auto& [name, numbers] : data.inputs) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        by_step.inputs[fmt::format("{}@{}", name, i * steps / numbers.size())].push_back(numbers[i]);
      }
    }
    const Value total = sum_over(net.loss, Axes::data);
    const Gradients unrolled_first = differentiate(unroll({total}, steps).at(total));
    for (const auto& [name, gradient] : differentiate(total)) {
      INFO("seed " << seed << ", " << name);
      const Numbers expected = evaluate(gradient, data, interpreted);
      const Value differentiated_first = unroll({gradient}, steps).at(gradient);
      CHECK(difference(evaluate(differentiated_first, by_step, interpreted), expected) < 1e-12);
      // A weight that acts only through a delay longer than the record drops out of the unrolled graph.
      const Numbers found = unrolled_first.contains(name) ? evaluate(unrolled_first.at(name), by_step, interpreted)
                                                          : Numbers(expected.size());
      CHECK(difference(found, expected) < 1e-12);
    }
  }
}

TEST_CASE("compiled training of random graphs agrees with the interpreter under any plan and vector width: 1 of 6") {
  check_training_part(0);
}

TEST_CASE("compiled training of random graphs agrees with the interpreter under any plan and vector width: 2 of 6") {
  check_training_part(1);
}

TEST_CASE("compiled training of random graphs agrees with the interpreter under any plan and vector width: 3 of 6") {
  check_training_part(2);
}

TEST_CASE("compiled training of random graphs agrees with the interpreter under any plan and vector width: 4 of 6") {
  check_training_part(3);
}

TEST_CASE("compiled training of random graphs agrees with the interpreter under any plan and vector width: 5 of 6") {
  check_training_part(4);
}

TEST_CASE("compiled training of random graphs agrees with the interpreter under any plan and vector width: 6 of 6") {
  check_training_part(5);
}

}  // namespace weft::test
