// The hybrid recurrent network. docs/hybrid.md explains the figures.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

enum class Feedback : std::uint8_t { none, self, full };

/// The 5-5-3-1 net on the hardness data, from the starting weights 0.5 sin(k).
struct Hardness {
  explicit Hardness(Feedback feedback, const Sequence& sequence = true)
      : learner(with_row_numbers(), {.graph = float64, .scale = Scale::range(0.1, 0.9), .sequence = sequence}) {
    Value h = learner.columns("process", {"material", "*_pct", "*_grain_um"});
    const Value target = learner.columns("hardness", {"hardness*"});
    for (const std::size_t width : {5U, 3U, 1U}) h = layer(h, width, width == 1 ? Feedback::none : feedback);
    learner.predicts("hardness", h);
    loss = 0.5 * sse(h, target);
    error = mse(h, target);
  }

  static Table with_row_numbers() {
    Table table = read_table(example("rolling/hardness.csv"));
    Numbers numbers;
    while (numbers.size() < table.rows()) numbers.push_back(static_cast<double>(numbers.size()));
    table.add({"row", numbers});
    return table;
  }

  Value layer(const Value& x, std::size_t width, Feedback feedback) {
    Graph g = x.graph();
    const auto scope = g.scope(fmt::format("h{}", width));
    const Value h = g.declare("h", width);
    Value total = dense(x, width);
    if (feedback == Feedback::self) total = total + diagonal(prev(h), "feedback");
    if (feedback == Feedback::full) total = total + matmul(g.parameter("feedback", {width, width}, 0.0), prev(h));
    g.define(h, sigmoid(total));

    Numbers weights;
    Numbers biases;
    for (std::size_t n = 1; n <= width * (x.width() + 1); ++n)
      (n % (x.width() + 1) == 0 ? biases : weights).push_back(0.5 * std::sin(++k));
    g.assign(g.qualified("dense.weight"), weights);
    g.assign(g.qualified("dense.bias"), biases);
    return h;
  }

  /// The mean squared error afterwards.
  double train(std::size_t epochs, const ExecutorOptions& executor = {}, const std::vector<std::string>& freeze = {}) {
    const Stage stage{.freeze = freeze,
                      .optimizer = Sgd{0.85, 0.65},
                      .epochs = epochs,
                      .batch = 1,
                      .window = 1,
                      .shuffle = Shuffle::none,
                      .stop = {error}};
    return learner.train(loss, stage, {executor}).members[0].score;
  }

  Learner learner;
  Value loss;
  Value error;
  int k = 0;
};

const StudyResult& study() {
  static const StudyResult result = run_study(example("hybrid/study.toml"), {.seeds = 12});
  return result;
}

double median(const std::vector<std::string>& options, const std::function<double(const Trial&)>& figure) {
  Numbers figures;
  for (const VariantResult& variant : study().variants) {
    if (variant.options == options) std::ranges::transform(variant.trials, std::back_inserter(figures), figure);
  }
  return spread_of(figures).median;
}

}  // namespace

TEST_CASE("both executors give the exact errors of the hybrid and its rivals") {
  for (const ExecutorOptions& executor : both_executors) {
    CHECK(Hardness(Feedback::none).train(0, executor) == near(4.4015194138e-2, 1e-8));
    CHECK(Hardness(Feedback::none).train(1, executor) == near(5.6124452882e-2, 1e-8));
    CHECK(Hardness(Feedback::none).train(100, executor) == near(9.9454236237e-3, 1e-8));
    CHECK(Hardness(Feedback::self).train(100, executor) == near(9.5092460005e-3, 1e-8));
    CHECK(Hardness(Feedback::full).train(100, executor) == near(8.8872637293e-3, 1e-8));
    Hardness hybrid(Feedback::self);
    hybrid.train(50, executor, {"*.feedback"});
    CHECK(hybrid.train(50, executor) == near(9.7004178690e-3, 1e-8));
  }
}

TEST_CASE("a hybrid that borrows from a saved parent first predicts as it does, then trains as two stages do") {
  const Folder folder;
  Hardness parent(Feedback::none);
  parent.train(50);
  save(parent.learner.result(), folder / "parent.weft");

  Hardness hybrid(Feedback::self);
  borrow(hybrid.learner.graph(), load(folder / "parent.weft").graph.variables());
  const auto predicted = [](const Learner& learner) {
    return to_csv(predict(learner.result(), learner.table(), {.executor = interpreted}));
  };
  CHECK(predicted(hybrid.learner) == predicted(parent.learner));
  CHECK(hybrid.train(50) == near(9.7004178690e-3, 1e-8));
}

TEST_CASE("with the context zeroed before every row, recurrent training is feed-forward training") {
  CHECK(Hardness(Feedback::full, "row").train(100) == near(9.9454236237e-3, 1e-8));
}

// One case, so that the study is run once.
TEST_CASE("all nets reach the target, but only in file order does the hybrid save epochs and rely on the order") {
  CHECK(study().variants.size() == 4 * 2 * 6);
  for (const VariantResult& variant : study().variants) {
    INFO(variant.options[0] << ' ' << variant.options[1] << ' ' << variant.options[2]);
    CHECK(std::ranges::all_of(variant.trials, [](const Trial& trial) { return trial.epochs.value_or(all) <= 40'000; }));
  }

  const auto saving = [](const Trial& trial) { return trial.saving.value_or(-1); };
  CHECK(median({"4-9-9-2", "file-order", "hybrid"}, saving) > 0.3);
  CHECK(std::abs(median({"4-9-9-2", "shuffled", "hybrid"}, saving)) < 0.1);

  const auto growth = [](const Trial& trial) {
    return trial.scores.mse_alone.value_or(0) / trial.scores.mse.value_or(0);
  };
  for (const char* size : {"4-7-4-2", "4-9-9-2", "5-5-3-1", "5-9-6-1"}) {
    CHECK(median({size, "file-order", "extended-elman"}, growth) > 10);
    CHECK(median({size, "shuffled", "hybrid"}, growth) < 2);
  }
}

TEST_CASE("the hand-over comes by itself once the error has halved while the epochs doubled") {
  Hardness net(Feedback::none);
  const Stage stage{.optimizer = Sgd{0.85, 0.65},
                    .batch = 1,
                    .window = 1,
                    .shuffle = Shuffle::none,
                    .stop = {.monitor = net.error, .steep = true, .every = 2}};
  const Outcome outcome = net.learner.train(net.loss, stage).members[0];
  REQUIRE(outcome.ending == Ending::steep);
  const auto after = [](std::size_t epochs) { return Hardness(Feedback::none).train(epochs / 2 * 2, interpreted); };
  CHECK(outcome.score <= after(outcome.epochs / 2) / 2);
  CHECK(after(outcome.epochs - 2) > after((outcome.epochs - 2) / 2) / 2);
}

}  // namespace weft::test
