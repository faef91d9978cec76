// The examples of docs/cpp.md, word for word.

#include <array>
#include <cmath>

#include "support.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// Works in a new folder that holds grain.weft, and where `models` leads to the source tree's.
class WithGrainModel {
 public:
  WithGrainModel() {
    save(ModelFile(example("grain_size.toml")).train(), folder_ / "grain.weft");
    std::filesystem::create_directory_symlink(example(".."), folder_ / "models");
    std::filesystem::current_path(folder_ / "");
  }
  WithGrainModel(const WithGrainModel&) = delete;
  WithGrainModel& operator=(const WithGrainModel&) = delete;
  ~WithGrainModel() { std::filesystem::current_path(before_); }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  Folder folder_;
};

std::string without_blanks(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

}  // namespace

TEST_CASE_FIXTURE(WithGrainModel, "the manual: a workflow") {
  const Table table = read_table("models/examples/rolling/grain_size.csv");
  const Fitted fitted = fit(table, {.targets = {"large_grain_um"}, .inputs = {"material", "*_pct"}});
  save(fitted.model, "fitted.weft");

  const Predicted predicted = run_predict(fitted.model, table, {.interval = 0.9});
  const std::vector<double> sizes = predicted.table.column("large_grain_um").numbers();

  CHECK(sizes.size() == 33);
  CHECK(predicted.table.has("large_grain_um_low"));
}

TEST_CASE_FIXTURE(WithGrainModel, "the manual: a model as data") {
  ModelSpec spec = read_model_spec("models/examples/grain_size.toml");
  spec.stages[0].epochs = 500;
  ModelFile file(spec);
  const Trained trained = run_train(file);
  const std::string bytes = encode_model(trained.model);  // the contents of a .weft file

  CHECK(decode_model(bytes).history.at(0).members.at(0).epochs == 500);
}

TEST_CASE("the manual: gradients") {
  Graph g({.precision = Precision::float64});
  const Value x = g.input("x", 2);
  const Value u = sum(tanh(matmul(g.parameter("w", {4, 2}), x)));
  const Value loss = mse(grad(u, x), cos(x));  // a loss may contain a derivative

  const Data data{.inputs = {{"x", {0.1, -0.4, 0.7, 0.3}}}};  // two rows
  const std::vector<double> slope = evaluate(differentiate(loss).at("w"), data);
  const History history = train(loss, data, {.optimizer = Adam{.rate = 0.01}, .epochs = 200});

  CHECK(slope.size() == 8);
  CHECK(history.members[0].score < history.members[0].curve[0].loss / 10);
}

TEST_CASE("the manual: loops") {
  Graph g;
  const Value h = g.declare("h", 8);
  const Value driven = dense(g.input("u"), 8);
  g.define(h, tanh(driven + linear(prev(h), 8)));

  const Data data{.inputs = {{"u", {1, 0, 0, 2, 0}}}, .records = {3, 2}};
  const std::vector<double> states = evaluate(h, data);
  const Unrolled three = unroll({h}, 3);  // a plain graph with inputs u@0, u@1 and u@2

  CHECK(states.size() == 40);
  CHECK(three.graph().find(Kind::input, "u@2").width() == 1);
}

TEST_CASE_FIXTURE(WithGrainModel, "the manual: nets and plants") {
  const Net inverse("inverse", [](const Value& y) { return dense(tanh(dense(y, 20)), 4); });
  const Net forward = as_net(load("grain.weft"), "forward").frozen();
  const Plant mill({.name = "mill",
                    .inputs = {"material", "reduction", "liquid", "tib2"},
                    .outputs = {"large", "small"},
                    .simulate = [](auto action, auto outcome) { outcome[0] = outcome[1] = 50 + action[1]; }});

  Graph g;
  const Value wanted = g.input("wanted", 2);
  const Value action = inverse(wanted);
  train(mse(distal(mill(action), forward(action)), wanted), {.inputs = {{"wanted", {55, 55}}}});

  CHECK(mill.calls() == 1001);
  CHECK(g.variable("forward.h1.dense.bias").values ==
        load("grain.weft").graph.variable("rolling.h1.dense.bias").values);
}

TEST_CASE("the manual: a user's op") {
  const Op swish = elementwise({
      .name = "swish",
      .value = [](auto x) { return x * sigmoid(x); },
      .gradient = [](auto x, auto y, auto dy) { return dy * (y + sigmoid(x) * (1 - y)); },
  });
  Graph g;
  const Value y = swish(dense(g.input("x", 3), 5));

  g.initialize("*", 1.0);
  check_value(y, {{{"x", {1, 0, 0}}}}, Numbers(5, 2 / (1 + std::exp(-2))), 1e-6);
}

TEST_CASE_FIXTURE(WithGrainModel, "the manual: a predictor") {
  Predictor predictor(load("grain.weft"));
  const std::array<double, 4> process{1, 2.5, 10, 5};  // in the order of predictor.inputs()
  std::array<double, 2> grain{};
  predictor.step(process, grain);

  CHECK(grain[0] == near(62, 0.2));
}

TEST_CASE("the manual: a training loop") {
  Graph g;
  const Value loss = mse(dense(g.input("x"), 1), g.input("y"));
  const Program program{.updates = descend(differentiate(loss), Sgd{.rate = 0.1})};

  const Data data{.inputs = {{"x", {0, 1}}, {"y", {1, 3}}}};
  const Order order = natural_order({loss}, data);
  const auto executor = make_executor(program, Plan::over(order, /*batch=*/1, /*window=*/0));
  for (int epoch = 0; epoch < 100; ++epoch) executor->run(executor->bind(data), order);
  const std::vector<double> weight = executor->read(executor->slot("dense.weight"));

  CHECK(weight[0] == near(2, 1e-3));
}

TEST_CASE("each example of the manual is in this file") {
  const std::string source = without_blanks(read_bytes(example("../../tests/docs/cpp.cpp")));
  const std::string manual = read_bytes(example("../../docs/cpp.md"));
  const std::string opening = "```cpp";
  std::size_t examples = 0;
  for (std::size_t at = manual.find(opening); at != std::string::npos; at = manual.find(opening, at), ++examples) {
    at += opening.size();
    CHECK_CONTAINS(source, without_blanks(manual.substr(at, manual.find("```", at) - at)));
  }
  CHECK(examples > 0);
}

}  // namespace weft::test
