// Distal learning. docs/distal.md explains the figures.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

Numbers pluck(const char* plant, double string, double semitones) {
  return builtin_plant(plant).simulate(Numbers{string, (semitones + 3) / 30});
}

/// A figure for each of ten seeds.
class Seeds {
 public:
  Seeds(const std::string& study, const std::vector<std::string>& only) {
    StudyOptions options;
    options.seeds = 10;
    options.only = only;
    result_ = run_study(example(study), options);
  }

  Numbers operator()(const std::vector<std::string>& options, const std::function<double(const Trial&)>& figure) const {
    Numbers figures;
    for (const VariantResult& variant : result_.variants) {
      if (variant.options == options) std::ranges::transform(variant.trials, std::back_inserter(figures), figure);
    }
    REQUIRE(figures.size() == 10);
    return figures;
  }

 private:
  StudyResult result_;
};

double bits(const Trial& trial) { return bits_of_mse(trial.scores.mse_on_plant.value_or(1)); }
auto at_least(const Numbers& figures, double limit) {
  return std::ranges::count_if(figures, [&](double x) { return x >= limit; });
}

/// Ten seeds of the direct inverse, trained for 3,000 epochs; the bits of each on the rows of each `part`.
std::map<std::string, Numbers> direct_inverse_bits(const std::string& plant_name, const Table& actions) {
  const Plant plant = builtin_plant(plant_name);
  Learner learner(plant.complete(actions), {.graph = {.members = 10}, .scale = Scale::none()});
  const Value action = learner.columns("action", plant.definition().inputs);
  const Value sound = learner.columns("sound", {"y*"});
  const Value hidden = sigmoid(dense(2 * sound - 1, 20));
  const Value guess = sigmoid(dense(hidden, action.width()));
  learner.graph().initialize("*", Uniform{0.1});
  learner.predicts("action", guess);
  learner.inverts("action", "sound", plant);
  learner.train(0.5 * sse(guess, action),
                {.optimizer = Adam{0.003}, .schedule = Schedule::cosine, .epochs = 3000, .batch = all});
  std::map<std::string, Numbers> result;
  for (const std::size_t member : learner.model().sound_members()) {
    for (const Scores& part :
         score(learner.model().with_members(std::array{member}), learner.table(), {.by = "part"})) {
      result[part.label].push_back(bits_of_mse(part.mse_on_plant.value_or(1)));
    }
  }
  return result;
}

}  // namespace

TEST_CASE("the violin gives its reference samples") {
  const auto samples = [](double string, double semitones) {
    const Numbers y = pluck("violin", string, semitones);
    return Numbers{y[0], y[10], y[30], y[60]};
  };
  CHECK(difference(samples(0, 0), {0.993333, 0.866667, 0.600000, 0.201500}) < 1e-6);
  CHECK(difference(samples(0, 7), {1, 0.8, 0.4005, 0.2015}) < 1e-6);
  CHECK(pluck("violin", 1, 0) == pluck("violin", 0, 7));
  CHECK(difference(samples(1, 18), {1, 0.444722, 0.665, 0.335825}) < 1e-6);

  const Table table = builtin_plant("violin").complete(read_table(example("distal/violin_actions.csv")));
  double total = 0;
  for (const std::string& name : table.expand({"y*"})) {
    const Numbers column = table.column(name).numbers();
    total += std::reduce(column.begin(), column.end());
  }
  CHECK(total == near(1312.705787, 1e-9));
  CHECK(pluck("violin", 0, 7.01) == pluck("violin", 0, 7));
  CHECK(pluck("violin-fractional", 0, 7.01) != pluck("violin-fractional", 0, 7));
  CHECK(builtin_plant("violin-one-string-fractional").simulate(Numbers{0.5}) == pluck("violin-fractional", 0, 12));
}

TEST_CASE("the arm reaches where its geometry says") {
  CHECK(difference(builtin_plant("arm").simulate(Numbers{0.5, 0.5, 0.5, 1, 1, 1}),
                   {1, 0, -1.0 / 3, 1 / std::numbers::sqrt3}) < 1e-15);
}

TEST_CASE("distal takes its value from the plant and its gradient from the model, and the plant sees real rows only") {
  const Plant plant({"square", {"a"}, {"y"}, [](auto action, auto outcome) { outcome[0] = action[0] * action[0]; }});
  for (const ExecutorOptions& executor : both_executors) {
    Graph g(float64);
    const Value action = g.parameter("w", 1, 3.0) * g.input("x");
    const std::size_t before = plant.calls();
    const Stage stage{.optimizer = Sgd{0.01}, .epochs = 1, .batch = 2, .shuffle = Shuffle::none, .stop = {action}};
    train(0.5 * square(distal(plant(action), 5 * action)), {{{"x", {1, 1, 0}}}}, stage, {executor});
    CHECK(g.variable("w").values[0] == near(3 - 0.01 * 9 * 5, 1e-15));
    CHECK(plant.calls() - before == 3);
    CHECK_ERROR(differentiate(plant(action)), "a gradient reaches the plant 'square'");
  }
}

TEST_CASE("a plant that fails stops the run with its own message, or with the action") {
  Graph g;
  const Value action = g.parameter("w", 1, 2.0) * g.input("x");
  const auto run = [&](const Plant& plant) { return train(distal(plant(action), action), {{{"x", {1}}}}); };
  CHECK_ERROR(run(Plant({"rig", {"a"}, {"y"}, [](auto, auto) { throw std::runtime_error("no licence"); }})),
              "no licence");
  CHECK_ERROR(run(Plant({"rig", {"a"}, {"y"}, [](auto, auto y) { y[0] = std::nan(""); }})), "for the action (2)");
}

TEST_CASE("a direct inverse works on one string, and fails where two strings overlap") {
  Table one = read_table(example("distal/violin_d_string.csv"));
  one.add({"part", Numbers(25)});
  CHECK(at_least(direct_inverse_bits("violin-one-string", one)[""], 8) == 10);

  Table two = read_table(example("distal/violin_actions.csv"));
  std::vector<std::string> parts(44, "rest");
  std::fill(parts.begin() + 7, parts.begin() + 43, "overlap");
  two.add({"part", parts});
  auto found = direct_inverse_bits("violin", two);
  CHECK(at_least(found["overlap"], 2.5) == 0);
  CHECK(spread_of(found["rest"]).median >= 6);
}

TEST_CASE("with a preference for the lower string, the distal strategies reach 6 bits where the direct inverse fails") {
  const Seeds seeds("distal/violin_study.toml", {"preference"});
  const auto first_epoch = [&](const char* strategy) {
    return spread_of(seeds({"preference", strategy},
                           [](const Trial& t) { return static_cast<double>(t.epochs.value_or(all)); }))
        .median;
  };
  CHECK(at_least(seeds({"preference", "direct"}, bits), 3) == 0);
  CHECK(spread_of(seeds({"preference", "direct"}, [](const Trial& t) {
          return bits_of_mse(t.stage_scores[0]);
        })).median >= 6);
  CHECK(at_least(seeds({"preference", "S1"}, bits), 6) >= 8);
  for (const char* strategy : {"S2", "S3"}) {
    CHECK(at_least(seeds({"preference", strategy}, bits), 8) >= 9);
    CHECK(first_epoch(strategy) < first_epoch("S1"));
  }
}

TEST_CASE("with the string declared discrete, distal learning reaches 6 bits with no preference") {
  const Seeds seeds("distal/violin_study.toml", {"paper", "discrete", "S1"});
  CHECK(at_least(seeds({"paper", "S1"}, bits), 6) <= 3);
  CHECK(at_least(seeds({"discrete", "S1"}, bits), 6) >= 9);
}

TEST_CASE("with the true error, a rough forward model is enough for the arm") {
  const Seeds seeds("distal/arm_study.toml", {"direct", "S2*"});
  const auto distance = [](const Trial& trial) { return std::sqrt(2 * trial.scores.mse_on_plant.value_or(1)); };
  CHECK(at_least(seeds({"good", "direct"}, distance), 0.07) == 10);
  CHECK(at_least(seeds({"good", "S2"}, distance), 0.04) == 0);
  CHECK(at_least(seeds({"rough", "S2"}, distance), 0.04) == 0);
  CHECK(at_least(seeds({"rough", "S2-predicted"}, distance), 0.045) == 10);
}

}  // namespace weft::test
