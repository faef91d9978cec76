#include "weft/models/formats/onnx/import.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support.hpp"
#include "weft/models/formats/onnx/onnx.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using onnx::Array;
using onnx::Document;
using onnx::Element;
using onnx::Integers;
using onnx::Node;

constexpr std::int64_t any = -1;

Array random_array(Random& random, const Integers& sizes) {
  return {Element::float64, sizes, random_numbers(random, onnx::count_of(sizes))};
}

Array integers(const Integers& numbers) {
  return {Element::integer, {std::ssize(numbers)}, {numbers.begin(), numbers.end()}};
}

/// From "x" to "y".
Document net(const Integers& sizes, std::vector<Node> nodes, std::map<std::string, Array> initializers = {}) {
  onnx::Port x{"x", Element::float64};
  for (const std::int64_t size : sizes) x.dimensions.push_back({size, "free"});
  return {{{x}, {{"y"}}, std::move(initializers), std::move(nodes)}};
}

Numbers run(const Document& document, const Numbers& x, const std::vector<std::size_t>& records = {}) {
  return evaluate(onnx::to_model(document).outputs()[0], {{{"x", x}}, records});
}

/// A layer of two inputs and three units, with its equations as ONNX states them.
struct Layer {
  static constexpr std::size_t inputs = 2;
  static constexpr std::size_t units = 3;
  using Step = std::function<void(const Numbers& x, Numbers& h, Numbers& c)>;

  Layer(Random random, std::int64_t gates)
      : w(random_array(random, {1, gates * 3, 2})),
        r(random_array(random, {1, gates * 3, 3})),
        b(random_array(random, {1, gates * 6})),
        p(random_array(random, {1, 9})),
        start(random_array(random, {1, 1, 3})) {}

  /// W x + Wb and R h + Rb, for one unit of one gate.
  [[nodiscard]] double driven(std::size_t gate, std::size_t unit, const Numbers& x) const {
    const std::size_t row = gate * units + unit;
    return std::inner_product(x.begin(), x.end(), &w.numbers[row * inputs], b.numbers[row]);
  }
  [[nodiscard]] double recalled(std::size_t gate, std::size_t unit, const Numbers& h) const {
    const std::size_t row = gate * units + unit;
    return std::inner_product(h.begin(), h.end(), &r.numbers[row * units], b.numbers[b.numbers.size() / 2 + row]);
  }

  /// On a batch of three records of three steps: with free sizes, with fixed ones, and with all steps in one row.
  void check(Node node, const Step& step) const {
    Random random(9);
    const Numbers x = random_numbers(random, 9 * inputs);
    Numbers expected;
    Numbers h;
    Numbers c;
    for (std::size_t row = 0; row < 9; ++row) {
      if (row % 3 == 0) std::tie(h, c) = std::pair(start.numbers, Numbers(units));
      step({x[row * inputs], x[row * inputs + 1]}, h, c);
      expected.insert(expected.end(), h.begin(), h.end());
    }
    node.attributes["layout"] = 1;
    const std::map<std::string, Array> weights{{"W", w}, {"R", r}, {"B", b}, {"P", p}, {"h0", start}};
    node.inputs.insert(node.inputs.begin(), {"x", "W", "R", "B", "", "h0"});
    node.outputs = {"y"};
    for (const std::int64_t size : {any, std::int64_t{5}}) {
      CHECK(difference(run(net({size, size, 2}, {node}, weights), x, {3, 3, 3}), expected) < 1e-14);
    }
    node.inputs[0] = "window";
    Document windowed = net({any, 6}, {{"Reshape", {"x", "sizes"}, {"window"}}, node}, weights);
    windowed.body.initializers["sizes"] = integers({-1, 3, 2});
    CHECK(difference(run(windowed, x), expected) < 1e-14);
  }

  Array w, r, b, p, start;
};

/// y = tanh(x W + b), with the names that PyTorch's older exporter gives.
Document dense_net() {
  return net({any, 2},
             {{"MatMul", {"x", "onnx::MatMul_7"}, {"a"}, {}, "/fc/MatMul"},
              {"Add", {"fc.bias", "a"}, {"b"}},
              {"Tanh", {"b"}, {"y"}}},
             {{"onnx::MatMul_7", {Element::float64, {2, 1}, {0.5, -2}}}, {"fc.bias", {Element::float64, {1}, {0.1}}}});
}

}  // namespace

TEST_CASE("an imported RNN follows ONNX's equations") {
  const Layer layer(Random(1), 1);
  layer.check({.op = "RNN", .attributes = {{"activations", onnx::Names{"Relu"}}}},
              [&](const Numbers& x, Numbers& h, Numbers&) {
                const Numbers before = h;
                for (std::size_t n = 0; n < h.size(); ++n) {
                  h[n] = std::max(0.0, layer.driven(0, n, x) + layer.recalled(0, n, before));
                }
              });
}

TEST_CASE("an imported GRU has the gates z, r, h, and resets before or after its feedback") {
  const Layer layer(Random(2), 3);
  for (const std::int64_t resets_last : {0, 1}) {
    const auto step = [&](const Numbers& x, Numbers& h, Numbers&) {
      const Numbers before = h;
      const auto gate = [&](std::size_t g, std::size_t n) {
        return logistic(layer.driven(g, n, x) + layer.recalled(g, n, before));
      };
      const Numbers reset{gate(1, 0) * before[0], gate(1, 1) * before[1], gate(1, 2) * before[2]};
      for (std::size_t n = 0; n < h.size(); ++n) {
        const double memory =
            resets_last != 0 ? gate(1, n) * layer.recalled(2, n, before) : layer.recalled(2, n, reset);
        h[n] = (1 - gate(0, n)) * std::tanh(layer.driven(2, n, x) + memory) + gate(0, n) * before[n];
      }
    };
    layer.check({.op = "GRU", .attributes = {{"linear_before_reset", resets_last}}}, step);
  }
}

TEST_CASE("an imported LSTM has the gates i, o, f, c, and peepholes") {
  const Layer layer(Random(3), 4);
  layer.check({.op = "LSTM", .inputs = {"", "P"}}, [&](const Numbers& x, Numbers& h, Numbers& c) {
    const Numbers before = h;
    for (std::size_t n = 0; n < h.size(); ++n) {
      const auto sum = [&](std::size_t g) { return layer.driven(g, n, x) + layer.recalled(g, n, before); };
      const auto gate = [&](std::size_t g) { return logistic(sum(g) + layer.p.numbers[g * Layer::units + n] * c[n]); };
      c[n] = gate(2) * c[n] + gate(0) * std::tanh(sum(3));
      h[n] = gate(1) * std::tanh(c[n]);
    }
  });
}

TEST_CASE("an imported GRU or LSTM can lend its weights to Weft's own layer") {
  const Numbers x{0.3, -1, 0.8, 0.2, -0.5, 0.9};
  for (const auto& [op, gates, own] : {std::tuple("GRU", 3, &gru), {"LSTM", 4, &lstm}}) {
    const Layer layer(Random(4), gates);
    Node node{op, {"x", "W", "R", "B"}, {"y"}};
    if (own == gru) node.attributes["linear_before_reset"] = 1;
    const Document document = net({any, any, 2}, {node}, {{"W", layer.w}, {"R", layer.r}, {"B", layer.b}});
    Graph g(float64);
    const Value h = own(g.input("x", 2), 3, {});
    CHECK(borrow(g, onnx::to_model(document).graph.variables()) == g.weights());
    check_value(h, {{{"x", x}}, {3}}, run(document, x, {3}), 1e-14);
  }
}

TEST_CASE("an imported net can be saved, called by position and trained further") {
  const Folder folder;
  save(load_onnx(folder.write("f.onnx", onnx::encode(dense_net()))), folder / "f.weft");
  const Model model = load(folder / "f.weft");
  CHECK(model.graph.weights() == std::vector<std::string>{"fc.weight", "fc.bias"});
  CHECK(model.group("x").columns() == std::vector<std::string>{"x[0]", "x[1]"});
  CHECK(cautions(model, Table({{"x[0]", Numbers{1e9}}, {"x[1]", Numbers{-1e9}}})).empty());

  Graph g(float64);
  const Value y = as_net(model, "f", {"x1", "x0"}, {"y"})(g.input("x", 2));
  const Data data{{{"x", {1, 0, 0, 1, 0, 0}}, {"y", {std::tanh(0.3), std::tanh(-0.7), 0}}}};
  check_value(y, data, {std::tanh(0.6), std::tanh(-1.9), std::tanh(0.1)}, 1e-14);
  train(mse(y, g.input("y")), data, {.optimizer = LevenbergMarquardt{}});
  CHECK(difference(g.variable("f.weight").values, {0.3, -0.7}) < 1e-6);
}

TEST_CASE("gradients reach every weight of an imported loop, and its start") {
  const Layer layer(Random(5), 4);
  const Document document = net({any, any, 2}, {{"LSTM", {"x", "W", "R", "B", "", "h0", "", "P"}, {"y"}}},
                                {{"W", layer.w}, {"R", layer.r}, {"B", layer.b}, {"P", layer.p}, {"h0", layer.start}});
  Graph g(float64);
  const Value loss = sum(square(as_net(onnx::to_model(document), "f")(g.input("x", 2))));
  const Data data{{{"x", {0.3, -1, 0.8, 0.2, -0.5, 0.9}}}, {3}};
  CHECK(g.weights().size() == 5);
  for (const std::string& name : g.weights()) {
    CHECK(finite_difference_error(loss, differentiate(loss).at(name), name, data) < 1e-7);
  }
}

TEST_CASE("an initializer that is used twice is one weight, even when transposed") {
  const Document tied = net({any, 2}, {{"Gemm", {"x", "w"}, {"a"}, {{"transB", 1}}}, {"MatMul", {"a", "w"}, {"y"}}},
                            {{"w", {Element::float64, {1, 2}, {2, 3}}}});
  CHECK(onnx::to_model(tied).graph.weights() == std::vector<std::string>{"w"});
  CHECK(run(tied, {1, 1}) == Numbers{10, 15});
}

TEST_CASE("a net that reads its last step gives, in each row, its result for the sequence that ends there") {
  const Array one{Element::float64, {1, 1, 1}, {1}};
  const Document running_sum = net({any, any, 1},
                                   {{"Transpose", {"x"}, {"steps"}, {{"perm", Integers{1, 0, 2}}}},
                                    {"RNN", {"steps", "one", "one"}, {"h"}, {{"activations", onnx::Names{"Relu"}}}},
                                    {"Gather", {"h", "last"}, {"y"}}},
                                   {{"one", one}, {"last", integers({-1})}});
  CHECK(run(running_sum, {1, 2, 3, 4, 5}, {3, 2}) == Numbers{1, 3, 6, 4, 9});

  Document looks_ahead = running_sum;
  looks_ahead.body.nodes.push_back({"Sub", {"h", "y"}, {"z"}});
  CHECK_ERROR(onnx::to_model(looks_ahead), "Sub 'z': repeating shape [1, 1, rows, 1] to [rows, 1, rows, 1] mixes rows");
}

TEST_CASE("an op or a form that is not supported is refused by name") {
  const auto refusal = [](const std::vector<Node>& nodes) {
    const Array one{Element::float64, {1, 1, 1}, {1}};
    return error_of([&] { onnx::to_model(net({any, any, 1}, nodes, {{"one", one}, {"flat", integers({-1, 3})}})); });
  };
  CHECK_CONTAINS(refusal({{"Conv", {"x"}, {"a"}}, {"MaxPool", {"a"}, {"y"}}}), "it needs Conv, MaxPool");
  CHECK_CONTAINS(refusal({{"RNN", {"x", "one", "one"}, {"y"}, {{"direction", "bidirectional"}}, "rnn"}}),
                 "RNN 'rnn': its setting of the attribute 'direction'");
  CHECK_CONTAINS(refusal({{"RNN", {"x", "one", "one"}, {"y"}, {{"clip", 1.0}}}}), "'clip'");
  CHECK_CONTAINS(refusal({{"RNN", {"x", "one", "one"}, {"", "h"}}, {"RNN", {"x", "one", "one", "", "", "h"}, {"y"}}}),
                 "its starting state depends on the data");
  CHECK_CONTAINS(refusal({{"ReduceMean", {"x"}, {"y"}}}), "is the batch or time");
  CHECK_CONTAINS(refusal({{"Reshape", {"x", "flat"}, {"y"}}}), "mixes rows with columns");
  CHECK_CONTAINS(refusal({{"Shape", {"x"}, {"n"}}, {"Cast", {"n"}, {"y"}, {{"to", 11}}}}), "the size of the batch");
  CHECK_CONTAINS(refusal({{"Relu", {"z"}, {"y"}}}), "'z' is used before it is made");
}

}  // namespace weft::test
