// Exports are read back here. The benchmark's "onnx" suite runs them in ONNX Runtime.

#include <algorithm>

#include "support.hpp"
#include "weft/models/formats/onnx/document.hpp"
#include "weft/models/formats/onnx/onnx.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// Three records of different lengths, with an input near 1e6 and a target near 1e-3.
Table signals() {
  constexpr std::size_t rows = 21;
  Random random(5);
  Numbers record(rows, 2);
  std::fill_n(record.begin(), 9, 1);
  std::fill_n(record.begin(), 2, 0);
  std::vector<std::string> kinds;
  for (std::size_t row = 0; row < rows; ++row) kinds.emplace_back(row % 3 == 0 ? "hot" : "cold");
  return Table({{"u", random_numbers(random, rows)},
                {"stamp", random_numbers(random, rows, 1e6, 1e6 + 1)},
                {"kind", kinds},
                {"y", random_numbers(random, rows, 1e-3, 2e-3)},
                {"record", record}});
}

using NetBody = std::function<Value(const Value& x, const Group& target)>;

/// Every weight is random, so that no two gates or members are alike.
Model model_of(const NetBody& body, const GraphOptions& options = {}) {
  Learner learner(signals(), {.graph = options, .sequence = "record"});
  const Value x = learner.columns("x", {"u", "stamp", "kind"});
  learner.columns("y", {"y"}, Scale::log());
  learner.predicts("y", body(x, learner.model().group("y")));
  learner.graph().initialize("*", Uniform{0.7});
  return learner.result(Combine::mean);
}

void check_round_trip(const NetBody& body, std::size_t warmup = 0) {
  const Folder folder;
  for (const GraphOptions& options : {GraphOptions{}, GraphOptions{.precision = Precision::float64, .members = 3}}) {
    const Model model = model_of(body, options);
    save_onnx(model, folder / "m.onnx", warmup);
    const auto in_thousandths = [](const Table& table) {
      Numbers y = table.column("y").numbers();
      for (double& number : y) number *= 1000;
      return y;
    };
    const Numbers expected = in_thousandths(predict(model, signals(), {.warmup = warmup, .executor = interpreted}));
    const Numbers found = in_thousandths(predict(load_onnx(folder / "m.onnx"), signals()));
    CHECK(difference(found, expected) < (options.precision == Precision::float32 ? 1e-6 : 1e-13));
  }
}

Value small_net(const Value& x, const Group& /*target*/) { return dense(tanh(dense(x, 5, "hidden")), 1, "out"); }

Value autoregression(const Value& x, const Group& target) {
  const Value y = x.graph().declare("y");
  x.graph().define(y, small_net(concat({x, taps(measured(target, y), 2)}), target));
  return y;
}

}  // namespace

TEST_CASE("an export takes and gives the user's units") { check_round_trip(small_net); }

TEST_CASE("every function can be exported, and so can a user's own op") {
  const Op swish = elementwise({
      .name = "relu",  // which must not be taken for the built-in one
      .value = [](auto x) { return x * sigmoid(x); },
      .gradient = [](auto x, auto y, auto dy) { return dy * (y + sigmoid(x) * (1 - y)); },
  });
  check_round_trip([&](const Value& x, const Group&) {
    const Value a = dense(x, 3);
    const Value b = concat({swish(a), relu(a), softplus(a), softmax(a), atan(9 * a), sin(a) * cos(a), min(a, 0.1),
                            pow(abs(a), 0.7), where(a <= 0, -a, a / 3), norm(a), x.graph().parameter("input")});
    return 0.2 * dense(b, 1);
  });
}

TEST_CASE("a derivative can be exported") {
  check_round_trip([](const Value& x, const Group& y) { return mean(grad(small_net(slice(x, 1, 3), y), x)); });
}

TEST_CASE("recurrent layers can be exported") {
  for (const auto layer : {elman, gru, lstm}) {
    check_round_trip([&](const Value& x, const Group&) { return dense(layer(layer(x, 4, "a"), 3, "b"), 1); });
  }
}

TEST_CASE("long delays, starts and the step can be exported") {
  check_round_trip([](const Value& x, const Group&) {
    Graph graph = x.graph();
    const Value h = graph.declare("h", 3);
    const Value before = prev(h, 2, graph.parameter("start", 3));
    graph.define(h, tanh(dense(concat({prev(x, 5), before, sin(graph.step())}), 3)));
    return dense(h, 1);
  });
}

TEST_CASE("an export reads the measurements for as long as its warm-up") {
  for (const std::size_t warmup : {0U, 3U}) check_round_trip(autoregression, warmup);
}

TEST_CASE("an export names its columns and leaves the batch and the steps free") {
  const Folder folder;
  save_onnx(model_of(autoregression), folder / "m.onnx", 2);
  const onnx::Document document = onnx::decode(read_bytes(folder / "m.onnx"), {});
  CHECK(document.metadata.at("weft.columns.input") == R"(["u","stamp","kind=cold","kind=hot","y"])");
  CHECK(document.metadata.at("weft.columns.output") == R"(["y"])");
  onnx::Integers sizes;
  for (const onnx::Dimension& dimension : document.body.inputs.at(0).dimensions) sizes.push_back(dimension.size);
  CHECK(sizes == onnx::Integers{-1, -1, 5});
}

TEST_CASE("an export that is read back has the same weights, and its scaling is not among them") {
  const Folder folder;
  const Model model = model_of(small_net);
  save_onnx(model, folder / "m.onnx");
  const Graph loaded = load_onnx(folder / "m.onnx").graph;
  CHECK(loaded.weights() == model.graph.weights());
  for (const std::string& name : loaded.weights())
    CHECK(loaded.variable(name).values == model.graph.variable(name).values);
}

TEST_CASE("what ONNX cannot express is refused, and no file is written") {
  const Folder folder;
  const auto refusal = [&](const NetBody& body, std::size_t warmup = 0) {
    return error_of([&] { save_onnx(model_of(body), folder / "m.onnx", warmup); });
  };
  const Plant mill(
      {.name = "mill", .inputs = {"a"}, .outputs = {"b"}, .simulate = [](auto a, auto b) { b[0] = a[0]; }});
  CHECK_CONTAINS(refusal([&](const Value& x, const Group&) { return mill(dense(x, 1)); }), "the plant 'mill'");
  CHECK_CONTAINS(refusal([](const Value& x, const Group&) { return sum_over(dense(x, 1), Axes::row); }),
                 "a sum over rows");
  CHECK_CONTAINS(
      refusal([](const Value& x, const Group&) { return prev(dense(x, 1), 1, x.graph().parameter("level")); }, 5),
      "a warm-up fits 'level' anew");
  CHECK_FALSE(std::filesystem::exists(folder / "m.onnx"));
}

}  // namespace weft::test
