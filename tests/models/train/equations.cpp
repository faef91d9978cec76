// Fitting the constants of an equation.

#include <cmath>
#include <numeric>

#include <boost/algorithm/string/replace.hpp>

#include "support.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using Changes = std::vector<std::pair<std::string, std::string>>;

Model trained(const std::string& name, const Changes& changes = {}) {
  Source file = read_text(test_case("equations/" + name + ".toml"));
  for (const auto& [from, to] : changes) boost::replace_first(file.text, from, to);
  return ModelFile(parse_model_spec(file), {}).train();
}

double value_of(const Model& model, const std::string& name) { return model.graph.variable(name).values[0]; }
double standard_error(const Model& model, const std::string& name) {
  return model.history[0].members[0].standard_errors.at(name);
}

/// A line through noise with this correlation from row to row, and with an offset for each record.
Outcome line_through_drift(Random& random, double correlation, std::size_t records, double& slope) {
  constexpr std::size_t rows = 400;
  Data data{.records = records > 1 ? std::vector(records, rows / records) : std::vector<std::size_t>()};
  double noise = 0;
  double offset = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    if (records > 1 && row % (rows / records) == 0) offset = random.uniform(-3, 3);
    noise = correlation * noise + random.uniform(-1, 1);
    data.inputs["x"].push_back(static_cast<double>(row) / rows);
    data.inputs["y"].push_back(noise + offset);
  }
  Graph g(float64);
  const Value line = g.parameter("offset", 1, 0.0) + g.parameter("slope", 1, 0.0) * g.input("x");
  const History history = train(sse(line, g.input("y")), data, {.optimizer = LevenbergMarquardt{}});
  slope = g.variable("slope").values[0];
  return history.members[0];
}

}  // namespace

TEST_CASE("a power of a row that is 0 is fitted as SciPy fits it") {
  const Model model = trained("hill");
  CHECK(value_of(model, "f.a") == near(2.9563, 1e-4));
  CHECK(value_of(model, "f.k") == near(3.8955, 1e-4));
  CHECK(value_of(model, "f.n") == near(1.5131, 1e-4));
}

TEST_CASE("a true NaN names its row and its equation") {
  const std::string message =
      error_of([] { trained("hill", {{"y = \"", "root = \"sqrt(0.7 * k - x)\"\ny = \"root + "}}); });
  CHECK_CONTAINS(message, "in row 3, 'sqrt' of -0.3 is not a number in f.root");
  CHECK_CONTAINS(message, "hill.toml:10");
}

TEST_CASE("rows of weight 0 are no degrees of freedom") {
  const Model model = trained("zero_weights");
  CHECK(standard_error(model, "f.a") == near(0.0213, 2e-3));
  CHECK(standard_error(model, "f.tau") == near(0.0539, 2e-3));
}

TEST_CASE("a model of constants alone is in the user's units and in float64") {
  const Model peak = trained("peak", {{"param(0)", "param(1505)"}, {"param(0.3)", "param(10)"}});
  CHECK(value_of(peak, "f.c") == near(1510.01, 1e-5));
  CHECK(value_of(peak, "f.w") == near(12.11, 1e-3));
  CHECK(value_of(peak, "f.a") == near(4.974, 1e-3));

  const Model line = trained("epoch");
  CHECK(value_of(line, "f.b") == near(2.0109e-4, 1e-4));
  CHECK(standard_error(line, "f.b") == near(2.1e-6, 0.01));
  CHECK_ERROR(trained("epoch", {{"[data]", "precision = \"float32\"\n[data]"}}),
              "float32 cannot tell the values of column 't'");
}

TEST_CASE("constants that have no effect where they start have not converged") {
  CHECK_ERROR(trained("peak"), "they have no effect on the loss");
  CHECK_ERROR(trained("peak", {{"\"lm\"", "\"lbfgs\""}}), "they have no effect on the loss");
  const Model model = trained("peak", {{"y = \"", "b = \"param(0)\"\ny = \"b + "}});
  CHECK(model.history[0].members[0].ending == Ending::stalled);
  CHECK(std::isinf(standard_error(model, "f.c")));
  CHECK(std::isfinite(standard_error(model, "f.b")));
}

TEST_CASE("standard errors match the scatter of repeated fits, whether or not the noise drifts") {
  constexpr int repeats = 300;
  for (const auto& [correlation, records] : {std::pair<double, std::size_t>(0, 1), {0.95, 1}, {0.5, 10}}) {
    Random random(1);
    double squares = 0;
    double stated = 0;
    for (int n = 0; n < repeats; ++n) {
      double slope = 0;
      stated += line_through_drift(random, correlation, records, slope).standard_errors.at("slope") / repeats;
      squares += slope * slope / repeats;
    }
    CAPTURE(correlation);
    CHECK(stated == near(std::sqrt(squares), 0.2));
  }
}

TEST_CASE("a penalty shrinks a net and spares the constants beside it") {
  Random random(2);
  const Numbers x = random_numbers(random, 200);
  Numbers y;
  for (const double value : x) y.push_back(8 * value);
  const std::array<Method, 4> methods{Adam{.rate = 0.05, .decay = 0.5}, Lbfgs{.decay = 0.5},
                                      LevenbergMarquardt{.decay = 0.5}, LevenbergMarquardt{.evidence = true}};
  for (const Method& method : methods) {
    Graph g(float64);
    const Value model = g.parameter("gain", 1, 1.0) * g.input("x") + dense(tanh(dense(g.input("x"), 4)), 1);
    train(mse(model, g.input("y")), {{{"x", x}, {"y", y}}}, {.optimizer = method, .epochs = 300});
    CAPTURE(method.index());
    CHECK(g.variable("gain").values[0] == near(8, 0.01));
  }
}

TEST_CASE("a loss that sums over rows sums over all of them, under every optimiser") {
  const std::array<Method, 3> methods{Lbfgs{}, LevenbergMarquardt{}, Sgd{.rate = 0.05}};
  const Data data{{{"a", Numbers(1000, 2.5)}}};
  for (const Method& method : methods) {
    Graph g(float64);
    const Value loss = square(sum_over(g.input("a") * g.parameter("w", 1, 0.0), Axes::data) / 1000 - 5);
    CHECK(train(loss, data, {.epochs = 0}).members[0].score == near(25, 1e-12));
    CHECK(train(loss, data, {.optimizer = method, .epochs = 100}).members[0].score < 1e-12);
    CHECK(g.variable("w").values[0] == near(2, 1e-6));
    CHECK_ERROR(train(loss, data, {.batch = 100}), "cannot take them in batches of 100");
  }
}

TEST_CASE("an equation is fitted to a lone peak, which it may explain") {
  Numbers x(41);
  std::iota(x.begin(), x.end(), -20);
  Numbers y;
  for (const double at : x) y.push_back(1 + 500 / (1 + 400 * at * at));
  const ModelSpec spec{.nets = {{"f", Equations{{"h", "param(100)"}, {"y", "1 + h / (1 + 400 * x^2)"}}}},
                       .stages = {{.loss = "sse(f(x), y)"}}};
  CHECK(ModelFile(spec, {.table = Table({{"x", x}, {"y", y}})}).learner().training_rows().rows.size() == 41);
}

}  // namespace weft::test
