#include <numbers>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

constexpr const char* two_runs = "run,u,v,t\na,1,10,2\na,2,20,4\na,3,30,6\nb,4,40,8\n";
constexpr const char* head = R"(precision = "float64"
[data]
file = "d.csv"
scale = "none"
sequence = "run"
)";

ModelFile model_file(const std::string& text, const Overrides& overrides = {}, const char* csv = two_runs) {
  const Folder folder;
  folder.write("d.csv", csv);
  return ModelFile(folder.write("m.toml", text), overrides);
}

/// A net `f` of these equations that predicts t from u. They begin on line 9.
ModelFile net_file(const std::string& equations, const Overrides& overrides = {}) {
  return model_file(head + std::string("[predict]\nt = \"f(u)\"\n[net.f]\n") + equations, overrides);
}

Numbers predicted(const ModelFile& file, const PredictOptions& options = {}) {
  return predict(file.learner().result(), file.learner().table(), options).column("t").numbers();
}

double at_two(const std::string& expression) {
  return predicted(net_file("y = \"" + expression + "\""), {.executor = interpreted})[1];
}

}  // namespace

TEST_CASE("expressions follow the usual precedence") {
  CHECK(at_two("-x^2") == -4);
  CHECK(at_two("x^3^2") == 512);
  CHECK(at_two("2^-x") == 0.25);
  CHECK(at_two("1 + x * 3 - 8 / x / 2") == 5);
  CHECK(at_two("(x < 3) + (x >= 2) + (x == 1 + 1) + (x > 2) + (x <= 1)") == 3);
  CHECK(at_two("concat(1, x, v, 4)[2] + sum(concat(1, x, v, 4)[1:3]) + sum(concat(x, 5, 7)[1:]) + concat(x, 0)[:1]") ==
        56);
  CHECK(at_two("where(x > 5, 1, max(x, 1.5e1)) + width(u) * width(x) + .5") == 16.5);
  CHECK(at_two("x * pi * cos(0)") == 2 * std::numbers::pi);
  CHECK(at_two("grad(x^3, x)") == 12);
  CHECK(at_two("prev(x) + prev(x, 2, start = 7) + prev(x, k = 3, start = param(100))") == 108);
}

TEST_CASE("equations may come in any order, and a loop takes the least widths that fit") {
  CHECK(predicted(net_file("y = 'sum(h)'\nh = 'concat(x, prev(h)[0:2])'")) == Numbers{1, 3, 6, 4});
  CHECK(predicted(net_file("y = 'a[1]'\na = 'b + 0'\nb = 'concat(prev(a)[1], prev(a)[0] + x)'")) ==
        Numbers{1, 2, 4, 4});
  CHECK(net_file("y = 'sum(h)'\nh = 'dense(x, 5) + diagonal(prev(h))'")
            .learner()
            .graph()
            .variable("f.h.diagonal.weight")
            .type.shape == Shape(5));
  CHECK_ERROR(net_file("y = 'sum(h)'\nh = 'concat(x, prev(h))'"),
              "m.toml:10:1: error: the width of 'h' grows without end");
}

TEST_CASE("weights are named by net, equation and function, counting from the left") {
  const Graph graph = net_file("b1 = 'param(500)'\ny = 'dense(dense(x, 3), 1) * param(2) + b1'").learner().graph();
  CHECK(graph.variable("f.b1").values == Numbers{500});
  CHECK(graph.variable("f.y.param").values == Numbers{2});
  CHECK(graph.variable("f.y.dense.weight").type.shape == Shape(1, 3));
  CHECK(graph.variable("f.y.dense2.weight").type.shape == Shape(3, 1));
}

TEST_CASE("later entries of [init] win, and arrays are outputs by inputs") {
  const std::string net = "y = 'sum(dense(concat(x, 10, 0), 2) * concat(1, 100))'\n[init]\n";
  CHECK(predicted(net_file(net + "'*' = 0\n'f.y.dense.weight' = [[1, 2, 0], [3, 4, 0]]\n'*.bias' = 1"))[0] ==
        22 + 4400);
  CHECK_ERROR(net_file(net + "'*.weight' = [[1, 2], [3, 4], [5, 6]]"), "has shape (2, 3), outputs by inputs");
  CHECK_ERROR(net_file(net + "'*.wieght' = 0"), "m.toml:11:1: error: '*.wieght' matches no weight");
}

TEST_CASE("constants can be overridden by name") {
  const std::string net = "y = 'gain * x'\n[let]\ngain = '2 * base'\nbase = 3";
  CHECK(predicted(net_file(net))[0] == 6);
  CHECK(predicted(net_file(net, {.constants = {{"base", "1e1"}}}))[0] == 20);
  CHECK_ERROR(net_file(net, {.constants = {{"bas", "1"}}}), "did you mean 'base'?");
  CHECK_ERROR(net_file(net, {.constants = {{"base", "gain"}}}), "gain -> base -> gain");
}

TEST_CASE("a mistake is shown with its file, line, a caret and the nearest valid name") {
  CHECK_ERROR(net_file(R"~(y = "1 + sigmod(x)")~"),
              "m.toml:9:10: error: unknown function or net 'sigmod'\n"
              "    9 | y = \"1 + sigmod(x)\"\n"
              "      |          ^ did you mean 'sigmoid'?");
  CHECK_ERROR(net_file("y = '''\n1 +\n  hiden'''\nhidden = 'x'"), "m.toml:11:3: error: unknown name 'hiden'");
  CHECK_ERROR(net_file("y = 'h'\nh = 'tanh(gate)'\ngate = 'sigmoid(h)'"), "h -> gate -> h");
  CHECK_ERROR(net_file("y = 'dense(x, 2) + dense(x, 3)'"), "m.toml:9:18: error: shapes (2) and (3) do not fit '+'");
  CHECK_ERROR(net_file("y = 'dense(x, 1.5)'"), "'n' of 'dense' must be a whole number");
  CHECK_ERROR(net_file("y = 'dense(x)'"), "it is dense(v, n)");
  CHECK_ERROR(net_file("y = '(x'"), "expected ')' before the end");
  CHECK_ERROR(net_file("y = 'f(x)'"), "'f' depends on itself");
  CHECK_ERROR(net_file("y = '" + std::string(100'000, '(') + "'"), "nested more than 200 deep");
  CHECK_ERROR(net_file("y = 'x'\n[colums]"), "did you mean 'columns'?");
  CHECK_ERROR(net_file("y = 'x'\n[columns]\ng = ['u', 'rum']"), "did you mean 'run'?");

  const std::string stage = "y = 'dense(x, 1)'\n[[stage]]\nloss = 'mse(f(u), t)'\n";
  CHECK_ERROR(net_file(stage + "epoch = 3"), "m.toml:12:1: error: unknown key 'epoch'");
  CHECK_ERROR(net_file(stage + "momentum = 0.9"), "it needs optimizer = \"sgd\"");
  CHECK_ERROR(net_file(stage + "freeze = ['g']"), "m.toml:12:12: error: 'g' matches no weight");
  CHECK_ERROR(net_file(stage + "freeze = ['f']"), "nothing to train");
  CHECK_ERROR(net_file(stage + "rate = -1"), "m.toml:12:1: error: 'rate' must be at least 0");
}

TEST_CASE("a long expression and a long chain of equations need no deep stack") {
  std::string equations = "y = 'e0";
  for (int n = 0; n < 20'000; ++n) equations += " + x";
  equations += "'\ne5000 = 'x'\n";
  for (int n = 0; n < 5000; ++n) equations += "e" + std::to_string(n) + " = 'x + e" + std::to_string(n + 1) + "'\n";
  CHECK(predicted(net_file(equations), {.executor = interpreted})[0] == 25'001);
}

TEST_CASE("a loop on rows that are not declared a sequence is refused, with the line to add") {
  CHECK_ERROR(model_file("[data]\nfile = 'd.csv'\n[net.f]\ny = 'elman(x, 1)'\n[predict]\nt = 'f(u)'"),
              "add `sequence = true` under [data]");
}

TEST_CASE("a prediction reads its target only through measured, and only during the warm-up") {
  CHECK_ERROR(net_file("y = 'prev(t)'"), "reads its own target, column 't'");
  const Model model = net_file("y = 'prev(measured(t, y)) + 1'").learner().result();
  const Folder folder;
  const Table junk = read_table(folder.write("j.csv", "run,u,t\na,0,2\na,0,4\nb,0,7\na,0,junk\na,0,\nb,0,9\n"));
  CHECK(predict(model, junk, {.warmup = 2}).column("t").numbers() == Numbers{1, 3, 1, 5, 6, 8});
  CHECK(predict(model, Table({{"run", Numbers(3)}})).column("t").numbers() == Numbers{1, 2, 3});
}

TEST_CASE("training gives measured the measurement for the stage's warm-up") {
  const auto score_with = [](const std::string& keys) {
    return net_file("y = 'param(1) * prev(measured(t, y))'\n[[stage]]\nloss = 'mse(f(u), t)'\nepochs = 0\n" + keys)
        .train()
        .history[0]
        .members[0]
        .score;
  };
  CHECK(score_with("burn_in = 1") == (4 + 16) / 2);
  CHECK(score_with("burn_in = 1\nwarmup = 'all'") == 4);
}

TEST_CASE("a text column is one-hot as an input, and a label as a prediction") {
  ModelFile file =
      model_file(R"~([data]
file = "d.csv"
[net.f]
y = "dense(x, width(kind))"
[predict]
kind = "softmax(f(size, colour))"
[[stage]]
loss = "cross_entropy(f(size, colour), kind)"
rate = 0.1
epochs = 200)~",
                 {}, "size,colour,kind\n1,red,cherry\n9,red,apple\n1,green,\"pea, sweet\"\n8,green,apple\n");
  const Model model = file.train();
  const Table& table = file.learner().table();
  CHECK(to_csv(predict(model, table)) == "kind\ncherry\napple\n\"pea, sweet\"\napple\n");
  CHECK(score(model, table)[0].columns[0].accuracy == 1);
  CHECK(Predictor(model).inputs() == std::vector<std::string>{"size", "colour=green", "colour=red"});
  CHECK_ERROR(predict(model, Table({{"size", Numbers{1}}, {"colour", std::vector<std::string>{"rad"}}})),
              "did you mean 'red'?");
}

TEST_CASE("a stage can start from the weights of an earlier one") {
  const std::string stage = "[[stage]]\nloss = 'f(u)'\noptimizer = 'sgd'\nrate = 1\nepochs = 1\n";
  const std::string net = "a = 'param(0)'\nb = 'param(0)'\ny = 'a + b'\n" + stage + "name = 'first'\n" + stage + stage;
  const Graph graph = net_file(net + "from = 'first'\nborrow = ['f.a']").train().graph;
  CHECK(graph.variable("f.a").values[0] == near(-2, 1e-15));
  CHECK(graph.variable("f.b").values[0] == near(-3, 1e-15));
  CHECK(net_file(net + "from = 'init'").train().graph.variable("f.b").values[0] == near(-1, 1e-15));
}

TEST_CASE("weights that are borrowed from a file bring their scaling") {
  const Folder folder;
  const auto file = [&](const std::string& data, const std::string& columns, const std::string& stage) {
    return ModelFile(folder.write(
        "m.toml", "[data]\n" + data + "\n[columns]\nin = " + columns +
                      "\n[net.f]\ny = 'dense(x, 1)'\n[predict]\nt = 'f(in)'\n[[stage]]\nloss = 'mse(f(in), t)'\n" +
                      stage));
  };
  folder.write("old.csv", two_runs);
  const Table fresh = read_table(folder.write("new.csv", "u,v,t\n50,1,7\n70,2,9\n"));
  const Model parent = file("file = 'old.csv'", "['u', 'v']", "").train();
  save(parent, folder / "parent.weft");

  const std::string borrowing = "from = 'parent.weft'\nepochs = 0";
  CHECK(to_csv(predict(file("file = 'new.csv'", "['u', 'v']", borrowing).train(), fresh)) ==
        to_csv(predict(parent, fresh)));
  CHECK_ERROR(file("file = 'new.csv'", "['v', 'u']", borrowing), "in the order u, v");
  CHECK_ERROR(file("file = 'new.csv'\nscale = [0.1, 0.9]", "['u', 'v']", borrowing), "another scale for column 'u'");
}

TEST_CASE("the user is told of weights that no stage trains") {
  CHECK(net_file("h = 'param(1)'\ny = 'param(2)'\n[[stage]]\nloss = 'f(u)'").notes() ==
        std::vector<std::string>{"no stage trains f.h"});
}

TEST_CASE("with folds, each row is scored by the members that were not trained on it") {
  ModelFile file = model_file(
      "precision = 'float64'\n[data]\nfile = 'd.csv'\nscale = 'none'\nfolds = 4\n[predict]\nt = 'f(u)'\n[net.f]\ny = "
      "'param(0)'\n"
      "[[stage]]\nloss = 'mse(f(u), t)'\noptimizer = 'sgd'\nrate = 0.5\nepochs = 1");
  file.train();
  // Leaving a value out moves the mean away from it by a third of its distance.
  CHECK(file.learner().out_of_fold_scores().value_or(Scores()).mse.value_or(0) == near(5 * 16.0 / 9, 1e-12));
}

TEST_CASE("a study refuses a constant that its model does not have") {
  const Folder folder;
  const auto study = folder.write("s.toml", "model = '" + example("distal/arm.toml").string() +
                                                "'\nseeds = 2\nvary.size.small.let.forward_step = 1");
  CHECK_ERROR(run_study(study), "did you mean 'forward_steps'?");
}

TEST_CASE("an ensemble predicts its mean, or keeps its best member") {
  const auto trained = [](const std::string& keys) {
    const std::string stage =
        "[[stage]]\nloss = '(f(u) - 8)^2'\noptimizer = 'sgd'\nrate = [0.125, 0.5, 1e200]\nepochs = 1";
    ModelFile file =
        model_file("members = 3\n" + keys + head + "[predict]\nt = 'f(u)'\n[net.f]\ny = 'param(0)'\n" + stage);
    return predict(file.train(), file.learner().table()).column("t").number(0);
  };
  CHECK(trained("combine = 'mean'\n") == 5);
  CHECK(trained("") == 8);
}

}  // namespace weft::test
