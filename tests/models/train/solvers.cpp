// Levenberg-Marquardt and L-BFGS.

#include <cmath>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

const Stage least_squares{.optimizer = LevenbergMarquardt{}};

double weight(const Graph& graph, const std::string& name) { return graph.variable(name).values[0]; }

}  // namespace

TEST_CASE("a straight line gets the textbook's estimates and standard errors") {
  for (const ExecutorOptions& executor : both_executors) {
    Graph g(float64);
    const Value line = g.parameter("a", 1, 100.0) + g.parameter("b", 1, -3.0) * g.input("x");
    const Data data{{{"x", {0, 1, 2, 3}}, {"y", {1, 3, 2, 6}}}};
    const Outcome outcome = train(0.5 * sse(line, g.input("y")), data, least_squares, {executor}).members[0];
    CHECK(outcome.ending == Ending::converged);
    CHECK(weight(g, "a") == near(0.9, 1e-12));
    CHECK(weight(g, "b") == near(1.4, 1e-12));
    const double variance = 4.2 / 2;
    CHECK(outcome.standard_errors.at("a") == near(std::sqrt(variance * (0.25 + 2.25 / 5)), 1e-10));
    CHECK(outcome.standard_errors.at("b") == near(std::sqrt(variance / 5), 1e-10));
  }
}

TEST_CASE("the cooling example recovers the constants that its readings were made with") {
  const Model model = ModelFile(example("cooling.toml")).train();
  for (const auto& [name, truth] : {std::pair("law.room", 21), {"law.excess", 68}, {"law.tau", 14}}) {
    CHECK(std::abs(weight(model.graph, name) - truth) < 3 * model.history[0].members[0].standard_errors.at(name));
  }
}

TEST_CASE("a singular problem is solved, and its parameters are marked as not determined") {
  Graph g(float64);
  const Value x = g.input("x");
  const Value slope = g.parameter("a", 1, 5.0) + g.parameter("b", 1, 0.0);
  const Outcome outcome = train(mse(slope * x, 2 * x), {{{"x", {1, 2, 3}}}}, least_squares).members[0];
  CHECK(weight(g, "a") + weight(g, "b") == near(2, 1e-12));
  CHECK(std::isinf(outcome.standard_errors.at("a")));
}

TEST_CASE("a trial step that gives NaN is rejected") {
  for (const Method& method : std::vector<Method>{LevenbergMarquardt{}, Lbfgs{}}) {
    Graph g(float64);
    train(1e3 * square(log(g.parameter("a", 1, 0.5)) + 5), {},
          {.optimizer = method});  // the first full step passes zero
    CHECK(weight(g, "a") == near(std::exp(-5), 1e-8));
  }
}

TEST_CASE("the parameters and the start of a dynamic system are recovered, through time") {
  const auto system = [](Graph g, double decay, double gain, double start) {
    const Value level = g.declare("level");
    const Value before = prev(level, 1, g.parameter("start", 1, start));
    const Value kept = g.parameter("decay", 1, decay) * sqrt(before);
    g.define(level, kept + g.parameter("gain", 1, gain) * g.input("u"));
    return concat({level, prev(square(level), 2)});
  };
  Random random(2);
  Data data{{{"u", random_numbers(random, 300, 0, 1)}}, {200, 3, 97}};
  data.inputs["y"] = evaluate(system(Graph(float64), 0.8, 1.5, 4), data);
  for (const Method& method : std::vector<Method>{LevenbergMarquardt{}, Lbfgs{}}) {
    Graph g(float64);
    const Value y = system(g, 0.3, 0.5, 1);
    const Outcome outcome = train(mse(y, g.input("y", 2)), data, {.optimizer = method, .burn_in = 1}).members[0];
    CHECK(outcome.epochs < (method.index() == least_squares.optimizer.index() ? 30 : 300));
    CHECK(difference({weight(g, "decay"), weight(g, "gain"), weight(g, "start")}, {0.8, 1.5, 4}) < 1e-7);
  }
}

TEST_CASE("forward and reverse Jacobians give the same step, through a frozen net and with weighted terms") {
  const auto step = [](bool through_time, const ExecutorOptions& executor) {
    Graph g(float64);
    const Value x = g.input("x", 3);
    const Value action = softmax(dense(relu(dense(x, 9)), 4));
    const Value outcome = dense(tanh(action), 2, "forward");
    const Value loss = 0.5 * sse(outcome, slice(x, 0, 2)) + mean(square(action) + square(sum(outcome))) / 7;
    Random random(4);
    const Data data{{{"x", random_numbers(random, 3 * std::size_t{301})},
                     {Dataset::weight_input, random_numbers(random, 301, 0, 2)}},
                    {301}};
    const Stage stage{.freeze = {"forward"}, .optimizer = LevenbergMarquardt{}, .epochs = 1};
    const double before = train(loss, data, {.epochs = 0}).members[0].score;
    const double after = train(through_time ? loss * (g.step() >= 0) : loss, data, stage, {executor}).members[0].score;
    CHECK(after < 0.95 * before);
    return after;
  };
  const double expected = step(false, interpreted);
  CHECK(step(false, {}) == near(expected, 1e-10));
  CHECK(step(true, {}) == near(expected, 1e-10));
}

TEST_CASE("a tangent is the gradient along its direction, in loops too") {
  Graph g(float64);
  const Value y = sum(lstm(softplus(dense(g.input("x", 2), 3)), 2));
  const Value w = g.find(Kind::variable, "dense.weight");
  const Value direction = g.constant({1, -2, 0.5, 0, 3, 1}, w.type());
  const Data data{{{"x", {0.1, 0.5, -1, 2, 0.3, 0.3}}}, {3}};
  const Numbers expected = evaluate(sum(differentiate(y).at("dense.weight") * direction), data, interpreted);
  check_value(sum_over(tangent(y, {{w.id(), direction}}), Axes::data), data, expected, 1e-13);
}

TEST_CASE("decay is the same penalty under every optimiser") {
  for (const Method& method : std::vector<Method>{Sgd{.rate = 0.1, .decay = 2}, LevenbergMarquardt{2}, Lbfgs{2}}) {
    Graph g(float64);
    train(square(g.parameter("w", 1, 0.0) - g.input("x")), {{{"x", {2, 4}}}}, {.optimizer = method});
    CHECK(weight(g, "w") == near(1.5, 1e-7));
  }
}

TEST_CASE("the evidence keeps a large net from fitting the noise") {
  const auto true_error = [](bool evidence) {
    Graph g({.members = 3});
    const Value y = dense(tanh(dense(g.input("x", 3), 12)), 1);
    const Value truth = sin(2 * slice(g.input("x", 3), 0, 1));
    Random random(6);
    const Dataset data{
        .training = {{{"x", random_numbers(random, 180)}, {"noise", random_numbers(random, 60, -0.2, 0.2)}}},
        .validation = Data{{{"x", random_numbers(random, 900)}}}};
    const Stage stage{.optimizer = LevenbergMarquardt{.evidence = evidence}, .epochs = 100, .stop = {mse(y, truth)}};
    return Trainer().train(mse(y, truth + g.input("noise")), data, stage).members[2].score;
  };
  constexpr double noise_variance = 0.2 * 0.2 / 3;
  CHECK(true_error(true) < noise_variance / 2);
  CHECK(true_error(false) > noise_variance * 2);
}

TEST_CASE("L-BFGS takes a loss that Levenberg-Marquardt refuses") {
  Graph g(float64);
  const Value logit = g.parameter("w", 1, 0.0);
  const Value loss = cross_entropy(concat({g.constant(0), logit}), g.input("class", 2));
  const Data data{{{"class", {0, 1, 0, 1, 0, 1, 1, 0}}}};
  CHECK_ERROR(train(loss, data, least_squares), "needs a loss that is a sum of mse, sse and squared terms");
  CHECK(train(loss, data, {.optimizer = Lbfgs{}}).members[0].ending == Ending::converged);
  CHECK(weight(g, "w") == near(std::log(3), 1e-7));
}

TEST_CASE("Levenberg-Marquardt refuses a million weights, and says what they would need") {
  Graph g;
  CHECK_ERROR(train(sum(square(linear(g.input("x", 1000), 1000))), {{{"x", Numbers(1000)}}}, least_squares),
              "would need 29802.3 GiB for 1000000 weights");
}

}  // namespace weft::test
