#include <cmath>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// A recurrent layer of one unit on the inputs 1 and -2, with distinct weights for each gate.
Numbers two_steps(Value (*layer)(const Arg&, std::size_t, const std::string&), std::size_t gates) {
  Graph g(float64);
  const Value h = layer(g.input("x"), 1, "cell");
  const auto first = [&](const Numbers& all) { return Numbers(all.begin(), all.begin() + static_cast<long>(gates)); };
  g.initialize("cell.*", 0.7);
  g.assign("cell.weight", first({0.1, 0.2, 0.3, 0.4}));
  g.assign("cell.feedback", first({0.5, -0.6, 0.7, -0.8}));
  g.assign("cell.bias", first({-0.1, 0.3, -0.5, 0.9}));
  return evaluate(h, {{{"x", {1, -2}}}, {2}});
}

}  // namespace

TEST_CASE("recurrent layers follow their equations") {
  Numbers by_elman;
  Numbers by_gru;
  Numbers by_lstm;
  double e = 0;
  double h = 0;
  double m = 0;
  double cell = 0;
  for (const double x : {1, -2}) {
    by_elman.push_back(e = std::tanh(0.1 * x - 0.1 + 0.5 * e));
    const double reset = logistic(0.1 * x - 0.1 + 0.5 * h);
    const double update = logistic(0.2 * x + 0.3 - 0.6 * h);
    by_gru.push_back(h = update * h + (1 - update) * std::tanh(0.3 * x - 0.5 + reset * (0.7 * h + 0.7)));
    cell = logistic(0.2 * x + 0.3 - 0.6 * m) * cell +
           logistic(0.1 * x - 0.1 + 0.5 * m) * std::tanh(0.3 * x - 0.5 + 0.7 * m);
    by_lstm.push_back(m = logistic(0.4 * x + 0.9 - 0.8 * m) * std::tanh(cell));
  }
  CHECK(difference(two_steps(elman, 1), by_elman) < 1e-15);
  CHECK(difference(two_steps(gru, 3), by_gru) < 1e-15);
  CHECK(difference(two_steps(lstm, 4), by_lstm) < 1e-15);
}

TEST_CASE("calls of a net share weights but not state") {
  const Net net("net", [](const Value& x) { return elman(x, 2); });
  Graph g;
  const Value x = g.input("x");
  const Value first = net(x);
  const Value second = net(-x);
  CHECK(g.weights() == std::vector<std::string>{"net.elman.weight", "net.elman.bias", "net.elman.feedback"});
  CHECK(difference(evaluate(first + second, {{{"x", {1, 2, 3}}}, {3}}), Numbers(6)) < 1e-6);  // tanh is odd
}

TEST_CASE("a frozen net is released only by its name") {
  const Net forward = Net("forward", [](const Value& x) { return dense(x, 1); }).frozen();
  Graph g;
  const Value loss = square(forward(dense(g.input("x"), 1)) - 1);
  const Data data{{{"x", {1}}}};
  train(loss, data, {.epochs = 2});
  train(loss, data, {.train = {"*.bias"}, .epochs = 2});
  CHECK(g.variable("forward.dense.bias").values == Numbers{0});
  CHECK(g.variable("dense.bias").values != Numbers{0});
  train(loss, data, {.train = {"forward"}, .epochs = 2});
  CHECK(g.variable("forward.dense.bias").values != Numbers{0});
}

TEST_CASE("each row takes the candidate with the least error") {
  Graph g;
  const Value x = g.input("x");
  const Values candidates{g.constant(1), g.constant(5), g.constant(9)};
  Values errors;
  for (const Value& candidate : candidates) errors.push_back(abs(candidate - x));
  check_value(least_error(candidates, errors), {{{"x", {0, 4, 8, 3}}}}, {1, 5, 9, 1});
}

}  // namespace weft::test
