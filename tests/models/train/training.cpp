#include <algorithm>
#include <cmath>

#include "support.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/train/learner.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// Trains w, from 1, on the loss w * x, whose gradient is the mean of x.
double descend_on(const Data& data, const Stage& stage, const ExecutorOptions& executor = {}) {
  Graph g(float64);
  train(g.parameter("w", 1, 1.0) * g.input("x"), data, stage, {executor});
  return g.variable("w").values[0];
}

/// A noisy sine, and a net that is large enough to overfit it.
struct Overfit {
  explicit Overfit(const GraphOptions& options, std::size_t rows = 12) : graph(options) {
    const Value hidden = tanh(dense(graph.input("x"), 12));
    loss = mse(dense(hidden, 1), graph.input("y"));
    Random random(5);
    for (Data* part : {&data.training, &data.validation.emplace()}) {
      part->inputs["x"] = random_numbers(random, rows, -3, 3);
      for (const double x : part->inputs["x"]) part->inputs["y"].push_back(std::sin(x) + random.uniform(-0.7, 0.7));
    }
  }

  History train(const Stage& stage, const RunOptions& options = {}) {
    return trainer.train(loss, data, stage, options);
  }
  [[nodiscard]] Numbers weights() const { return graph.variable("dense.weight").values; }
  [[nodiscard]] double validation_loss() const {
    return evaluate(sum_over(loss, Axes::data), data.validation.value_or(Data()), interpreted)[0] / 12;
  }

  Graph graph;
  Value loss;
  Dataset data;
  Trainer trainer;
};

}  // namespace

TEST_CASE("each optimiser setting does what its formula says") {
  const Data zero{{{"x", {0}}}};
  const Data two{{{"x", {2}}}};
  for (const ExecutorOptions& executor : both_executors) {
    const auto w = [&](const Data& data, const Stage& stage) { return descend_on(data, stage, executor); };
    CHECK(w(zero, {.optimizer = Sgd{.rate = 0.1, .decay = 0.5}, .epochs = 1}) == near(0.95, 1e-15));
    CHECK(w(zero, {.optimizer = Adam{.rate = 0.1, .decay = 0.5}, .epochs = 1}) == near(0.95, 1e-15));
    CHECK(w(two, {.optimizer = Sgd{.rate = 0.1, .momentum = 0.5}, .epochs = 2}) == near(1 - 0.2 - 0.3, 1e-15));
    CHECK(w(two, {.optimizer = Adam{.rate = 0.1, .epsilon = 2}, .epochs = 3}) == near(1 - 3 * 0.05, 1e-13));
    CHECK(w(two, {.optimizer = Sgd{.rate = 0.1}, .clip = 0.5, .epochs = 1}) == near(0.95, 1e-15));
    CHECK(w(two, {.optimizer = Sgd{.rate = 0.1}, .schedule = Schedule::cosine, .epochs = 3}) ==
          near(1 - 0.2 * (1 + 0.75 + 0.25), 1e-14));
    CHECK(w(two, {.optimizer = Sgd{.rate = 0.1}, .schedule = Schedule::linear, .epochs = 2}) == near(0.7, 1e-14));
  }
  CHECK_ERROR(descend_on(two, {.optimizer = Sgd{.momentum = 1}}), "'momentum' must be at least 0 and below 1");
}

TEST_CASE("an update takes the mean over its own rows, and an epoch's loss the mean over all") {
  const Data data{{{"x", {1, 1, 4}}}};
  CHECK(descend_on(data, {.optimizer = Sgd{0.1}, .epochs = 1, .batch = 2, .shuffle = Shuffle::none}) ==
        near(0.5, 1e-15));
  Graph g;
  const Outcome outcome =
      train(g.parameter("w", 1, 1.0) * g.input("x"), data, {.optimizer = Sgd{0}, .epochs = 1, .batch = 2}).members[0];
  CHECK(outcome.curve.at(0).loss == 2);
  CHECK(outcome.score == 2);
}

TEST_CASE("row weights count a row as often as they say") {
  const Stage stage{.optimizer = Sgd{0.1}, .epochs = 1};
  CHECK(descend_on({{{"x", {1, 5, 9}}, {Dataset::weight_input, {30, 10, 0}}}}, stage) ==
        near(descend_on({{{"x", {1, 1, 1, 5}}}}, stage), 1e-15));
  CHECK_ERROR(descend_on({{{"x", {1}}, {Dataset::weight_input, {-1}}}}, stage), "row weights must be at least 0");
}

TEST_CASE("windows, segments, burn-in and short epochs choose the rows of each update") {
  const Data record{{{"x", {1, 2, 3, 4, 8}}}, {5}};
  const auto fall = [&](Stage stage) {
    stage.optimizer = Sgd{1};
    stage.shuffle = Shuffle::none;
    stage.epochs = 1;
    return 1 - descend_on(record, stage);
  };
  CHECK(fall({}) == near(18.0 / 5, 1e-15));
  CHECK(fall({.window = 2}) == near(1.5 + 3.5 + 8, 1e-15));
  CHECK(fall({.burn_in = 3}) == near(6, 1e-15));
  CHECK(fall({.segment = 2, .burn_in = 1}) == near(3, 1e-15));
  CHECK(fall({.batch = 1, .batches_per_epoch = 4, .segment = 2}) == near(1.5 + 3.5 + 8 + 1.5, 1e-15));
}

TEST_CASE("frozen weights keep their bytes under every optimiser, and freezing lasts one stage") {
  for (const Method& optimizer : std::vector<Method>{Sgd{0.01, 0.9, 0.1}, Adam{.rate = 0.01, .decay = 0.1},
                                                     LevenbergMarquardt{0.01}, Lbfgs{0.01}}) {
    Overfit net({});
    net.train({.optimizer = optimizer, .epochs = 5});
    const Numbers midway = net.weights();
    const Numbers other = net.graph.variable("dense2.weight").values;
    net.train({.train = {"*"}, .freeze = {"dense"}, .optimizer = optimizer, .keep_optimizer = true, .epochs = 5});
    CHECK(net.weights() == midway);
    CHECK(net.graph.variable("dense2.weight").values != other);
    net.train({.optimizer = optimizer, .epochs = 1});
    CHECK(net.weights() != midway);
  }
}

TEST_CASE("the optimiser's state is new in each stage unless it is kept") {
  const auto weights = [](std::size_t first, bool keep) {
    Overfit net({});
    net.train({.epochs = first});
    net.train({.keep_optimizer = keep, .epochs = 10 - first});
    return net.weights();
  };
  CHECK(weights(4, true) == weights(10, false));
  CHECK(weights(4, false) != weights(10, false));
}

TEST_CASE("a stage stops at its target") {
  Overfit net(float64);
  net.data.validation.reset();
  const Outcome outcome = net.train({.optimizer = Adam{0.01}, .stop = {.target = 0.2, .every = 5}}).members[0];
  CHECK(outcome.ending == Ending::target);
  CHECK(outcome.score <= 0.2);
  CHECK(outcome.epochs % 5 == 0);
  CHECK(outcome.met_target_at == outcome.epochs);
}

TEST_CASE("with patience, the weights that are kept give the best score, however the stage ends") {
  const auto check_ending = [](Ending ending, const Stage& stage, const RunOptions& options = {}) {
    Overfit net(float64);
    const Outcome outcome = net.train(stage, options).members[0];
    CHECK(outcome.ending == ending);
    CHECK(outcome.score == near(net.validation_loss(), 1e-12));
    Overfit unchecked(float64);
    unchecked.train({.optimizer = stage.optimizer, .epochs = outcome.epochs});
    CHECK(outcome.score < unchecked.validation_loss());
  };
  check_ending(Ending::patience, {.optimizer = Adam{0.03}, .stop = {.patience = 50}});
  check_ending(Ending::epochs, {.optimizer = Adam{0.03}, .epochs = 1000, .stop = {.patience = 5000}});
  check_ending(Ending::interrupted, {.optimizer = Adam{0.03}, .epochs = 100'000, .stop = {.patience = 100'000}},
               {.on_progress = [](const Progress& progress) { return progress.epoch < 1000; }, .round_seconds = 0});

  // The loss is NaN once w passes 0, after two steps.
  Graph g(float64);
  const Value w = g.parameter("w", 1, 2.5);
  const Value loss = w + 0 * log(w);
  const Outcome outcome = train(loss, {}, {.optimizer = Sgd{1}, .stop = {.patience = 50}}).members[0];
  CHECK(outcome.ending == Ending::diverged);
  CHECK(outcome.score == 0.5);
  CHECK(g.variable("w").values[0] == 0.5);
}

TEST_CASE("divergence fails with the stage and the epoch, and changes no weight") {
  Overfit net({});
  const Numbers before = net.weights();
  CHECK_ERROR(net.train({.name = "steep", .optimizer = Sgd{50}}), "stage steep diverged at epoch");
  CHECK_ERROR(net.train({.optimizer = Sgd{50}, .stop = {.patience = 100}}), "diverged at epoch");
  CHECK(net.weights() == before);
}

TEST_CASE("one seed gives the same bits on any number of threads") {
  for (const std::size_t rows : {5U, 5000U}) {
    const auto weights = [&](std::size_t threads, std::uint64_t seed = 1) {
      Overfit net({.seed = seed, .members = 40}, rows);
      net.train({.epochs = 2, .batch = 1}, {.executor = {.threads = threads}});
      return net.weights();
    };
    const Numbers alone = weights(1);
    for (const std::size_t threads : {2U, 3U, 8U}) CHECK(weights(threads) == alone);
    CHECK(weights(1, 2) != alone);
  }
}

TEST_CASE("threads that share a large batch give the same bits as one") {
  const auto weights = [](const ExecutorOptions& executor, std::size_t steps) {
    Graph g;
    const Value x = g.input("x", 150);
    const Value hidden = steps == 1 ? sin(dense(x, 470)) : elman(x, 470);
    const Value loss = mean(pow(softplus(dense(hidden, 300)), 1.5));
    Random random(1);
    const Data data{{{"x", random_numbers(random, steps * 150 * 300)}}, std::vector(300, steps)};
    train(loss, data, {.optimizer = Sgd{0.5}, .epochs = 1, .batch = 270}, {executor});
    return g.variables()[0].values;
  };
  for (const std::size_t steps : {1U, 2U}) {
    const Numbers alone = weights({.threads = 1}, steps);
    CHECK(weights({.threads = 2, .poison_buffers = true}, steps) == alone);
  }
}

TEST_CASE("code that is compiled for a team agrees with the interpreter") {
  Graph g;
  const Value y = tanh(dense(g.input("x", 500), 700));
  Random random(1);
  const Data data{{{"x", random_numbers(random, 500 * std::size_t{70})}}};
  CHECK(difference(evaluate(y, data, {.threads = 2}), evaluate(y, data, interpreted)) < 1e-5);
}

TEST_CASE("a member of an ensemble trains as it would alone, with its own rate and its own stop") {
  const Stage stage{.optimizer = Sgd{0.002, 0.5}, .epochs = 3000, .batch = 1, .stop = {.target = 0.3}};
  Overfit alone(float64);
  const Outcome expected = alone.train(stage).members[0];

  Overfit ensemble({.precision = Precision::float64, .members = 21});
  Stage varied = stage;
  varied.by_member["rate"] = {0.002, 0.02, 1e6};
  const History history = ensemble.train(varied);
  CHECK(history.members[0].epochs == expected.epochs);
  CHECK(history.members[0].score == near(expected.score, 1e-9));
  CHECK(history.members[3].score != history.members[0].score);
  CHECK(history.members[20].ending == Ending::diverged);
  const Numbers weights = ensemble.weights();
  CHECK(difference({weights.begin(), weights.begin() + 12}, alone.weights()) < 1e-9);
  CHECK(std::ranges::all_of(weights, [](double w) { return std::isfinite(w); }));
}

TEST_CASE("in cross-validation each member is scored on its fold and trained on the others") {
  Graph g({.precision = Precision::float64, .members = 3});
  const Value loss = square(g.parameter("mean", 1, 0.0) - g.input("x"));
  const Dataset data{.training = {{{"x", {1, 2, 6}}, {Dataset::fold_input, {0, 1, 2}}}}, .folds = 3};
  const History history = Trainer().train(loss, data, {.optimizer = Sgd{0.5}, .epochs = 1});
  CHECK(g.variable("mean").values == Numbers{4, 3.5, 1.5});
  CHECK(history.members[2].score == 4.5 * 4.5);
}

TEST_CASE("a change of constant, shape or frozen flag is compiled anew") {
  Graph g;
  const Value x = g.input("x");
  const Value loss = g.parameter("a", 1, 1.0) * g.parameter("b", 1, 1.0) * x;
  const Data data{{{"x", {1}}}};
  train(loss, data, {.freeze = {"b"}, .optimizer = Sgd{0.5}, .epochs = 1});
  train(loss, data, {.freeze = {"a"}, .optimizer = Sgd{0.5}, .epochs = 1});
  check_value(loss, data, {0.5 * 0.75});
  check_value(loss * 2, data, {0.75});
  check_value(concat({loss, x}) * 4, data, {1.5, 4});
}

TEST_CASE("on_progress sees the weights of the moment, and a copy of a model has its own") {
  Learner learner(Table({{"x", Numbers{1}}, {"y", Numbers{1}}}), {.graph = float64, .scale = Scale::none()});
  const Value y = learner.graph().parameter("w", 1, 0.0) * learner.column("x");
  const Value loss = sse(y, learner.column("y"));
  learner.predicts("y", y);
  const Model before = learner.model();  // NOLINT(performance-unnecessary-copy-initialization): the copy is the point

  Numbers seen;
  const auto watch = [&](const Progress&) {
    seen.push_back(learner.graph().variable("w").values[0]);
    return true;
  };
  learner.train(loss, {.optimizer = Sgd{.rate = 0.25}, .epochs = 3}, {.on_progress = watch, .round_seconds = 0});
  CHECK(seen == Numbers{0.5, 0.75});
  CHECK(predict(learner.model(), learner.table()).column("y").number(0) == 0.875);
  CHECK(predict(before, learner.table()).column("y").number(0) == 0);
}

}  // namespace weft::test
