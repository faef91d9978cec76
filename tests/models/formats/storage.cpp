#include <pthread.h>

#include "support.hpp"
#include "weft/models/io/files.hpp"
#include "weft/models/io/safetensors.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

const Table& measurements() {
  static const Table table({{"a", Numbers{1e6, 2e6, 4e6}}, {"b", Numbers{3, 1, 2}}, {"t", Numbers{1e-3, 3e-3, 2e-3}}});
  return table;
}

Model model_of(const std::function<Value(Value)>& body, const LearnerOptions& options = {}) {
  Learner learner(measurements(), options);
  learner.column("t");
  learner.predicts("t", Net("net", body)(learner.columns("in", {"a", "b"})));
  return learner.result(Combine::mean);
}

Value two_layers(const Value& x) { return dense(tanh(dense(x, 3)), 1); }

Model reloaded(const Model& model) {
  const Folder folder;
  save(model, folder / "m.weft");
  return load(folder / "m.weft");
}

Numbers predicted(const Model& model) { return predict(model, measurements()).column("t").numbers(); }

}  // namespace

TEST_CASE("a saved model predicts the same bits, and saves to the same bytes") {
  const Folder folder;
  for (const std::size_t members : {1U, 3U}) {
    const Model model =
        model_of([](auto x) { return dense(lstm(x, 2), 1); }, {.graph = {.members = members}, .sequence = true});
    save(model, folder / "a.weft");
    save(load(folder / "a.weft"), folder / "b.weft");
    CHECK(predicted(load(folder / "b.weft")) == predicted(model));
    CHECK(read_bytes(folder / "a.weft") == read_bytes(folder / "b.weft"));
  }
}

TEST_CASE("a model of each format version loads and predicts as it did") {
  const Model model = load(std::filesystem::path(WEFT_SOURCE_DIR) / "tests/models/formats/version_1.weft");
  const Table predictions = predict(model, read_table(example("rolling/grain_size.csv")));
  CHECK(predictions.column("large_grain_um").number(32) == near(358.5996350653307, 1e-12));
  CHECK(model.history.at(1).members.at(0).ending == Ending::target);
}

TEST_CASE("a tied weight is still one weight after loading") {
  Learner learner(Table({{"x", Numbers{1}}, {"y", Numbers{0}}}), {.graph = float64, .scale = Scale::none()});
  const Value w = learner.graph().parameter("w", 1, 3.0);
  learner.column("y");
  learner.predicts("y", w * (w * learner.column("x")));
  const Model model = reloaded(learner.result());
  train(model.predictions[0].value, {{{"x", {1}}}}, {.optimizer = Sgd{0.1}, .epochs = 1});
  CHECK(model.graph.weights().size() == 1);
  CHECK(model.graph.variable("w").values[0] == near(2.4, 1e-15));
}

TEST_CASE("a user's op is saved with its own gradient") {
  const Op cube =
      elementwise({"cube", [](auto x) { return x * x * x; }, [](auto x, auto, auto dy) { return 3 * x * x * dy; }});
  const Op straight = elementwise(
      {"straight", [&](auto x) { return cube(x) > 0; }, [&](auto x, auto, auto dy) { return dy * cube(x); }});
  const Net net = as_net(reloaded(model_of([&](auto x) { return sum(straight(x)); }, {.scale = Scale::none()})), "net");
  Graph g;
  const Value x = g.input("x", 2);
  check_value(net(x), {{{"x", {2, -3}}}}, {1});
  check_value(grad(net(x), x), {{{"x", {2, -3}}}}, {8, -27});
}

TEST_CASE("a loaded model is a net in the user's units, with its columns matched by name") {
  for (const std::size_t members : {1U, 3U}) {
    const Model model = reloaded(model_of(two_layers, {.graph = {.members = members}}));
    Graph g({.precision = Precision::float64, .members = 4 - members});
    const Value y = as_net(model, "forward", {"b", "a"})(g.input("x", 2));
    CHECK(evaluate(y, {{{"x", {1, 2e6}}}}).back() == near(predicted(model)[1], 1e-6));
    CHECK(g.weights()[0] == (members == 1 ? "forward.dense.weight" : "forward.0.dense.weight"));
    CHECK_ERROR(as_net(model, "forward", {"t"}, {"a", "b"}), "is not among the loaded model's");
    CHECK_ERROR(as_net(model, "forward", {"a", "c"}), "'c' is not among the loaded model's inputs");
  }
}

TEST_CASE("a model file trains through a loaded net, which keeps its scaling and its bytes") {
  const Folder folder;
  const Model forward = model_of(two_layers);
  save(forward, folder / "forward.weft");
  folder.write("d.csv", to_csv(Table({{"a", Numbers{1.5e6, 3e6}}, {"b", Numbers{2, 2.5}}})));
  folder.write("d.csv", to_csv([&] {
                 Table table = read_table(folder / "d.csv");
                 table.add(predict(forward, table).column("t"));
                 return table;
               }()));
  ModelFile file(folder.write("m.toml", R"~([data]
file = "d.csv"
scale = [0.1, 0.9]
[columns]
design = ["b", "a"]
[net.forward]
from = "forward.weft"
input = "design"
output = "t"
[net.inverse]
y = "dense(x, 2)"
[predict]
design = "inverse(t)"
[[stage]]
loss = "mse(forward(inverse(t)), t)"
monitor = "mse(forward(design), t)"
rate = 0.02
decay = 1e-9
epochs = 3000)~"));
  const Model inverse = reloaded(file.train());
  CHECK(inverse.history[0].members[0].score < 1e-10);
  CHECK(inverse.graph.variable("forward.dense.weight").values == forward.graph.variable("net.dense.weight").values);
  const Table& wanted = file.learner().table();
  CHECK(predict(forward, predict(inverse, wanted)).column("t").number(1) == near(wanted.column("t").number(1), 1e-3));
  CHECK(score(inverse, wanted)[0].mse_expected.value_or(1) < 1e-11);
}

TEST_CASE("a damaged file is refused by name") {
  const Folder folder;
  save(model_of(two_layers), folder / "m.weft");
  const std::string whole = read_bytes(folder / "m.weft");
  const auto load_bytes = [&](const std::string& bytes) { return load(folder.write("bad.weft", bytes)); };
  const auto load_changed = [&](const std::function<void(storage::Safetensors&)>& change) {
    auto file = storage::Safetensors::decode(whole);
    change(file);
    return load_bytes(file.encode());
  };
  CHECK_ERROR(load_changed([](auto& f) { f.tensors.erase("net.dense.bias"); }),
              "bad.weft': the tensor 'net.dense.bias' is missing");
  CHECK_ERROR(load_changed([](auto& f) { f.tensors["more"] = f.tensors["net.dense.bias"]; }),
              "'more' belongs to nothing");
  CHECK_ERROR(load_changed([](auto& f) { f.tensors["net.dense.weight"].shape = {2, 3}; }),
              "has shape (2, 3), not (3, 2)");
  CHECK_ERROR(load_changed([](auto& f) { f.tensors["net.dense.bias"].values[0] = 1; }), "changed since it was saved");
  CHECK_ERROR(load_changed([](auto& f) { f.metadata["weft.version"] = "2"; }), "it has format version 2");
  CHECK_ERROR(load_bytes(std::string(whole)
                             .replace(whole.rfind("net.dense2.bias"), 15, "net.dense.bias\"")
                             .replace(whole.rfind("net.dense2.bias") + 15, 1, " ")),
              "the key 'net.dense.bias' is repeated");
  CHECK_ERROR(load_bytes("a,b\n1,2\n3,4\n"), "it is not a .weft file");
  for (std::size_t length = 9; length < whole.size(); length += 97)
    CHECK_ERROR(load_bytes(whole.substr(0, length)), "cut short");
  CHECK_ERROR(load_bytes(whole.substr(0, whole.size() - 1)), "cut short");
}

TEST_CASE("a save that fails leaves the earlier file whole, and nothing beside it") {
  const Folder folder;
  folder.write("m.weft", "earlier");
  const Plant plant({"rig", {"a", "b"}, {"t"}, [](auto action, auto outcome) { outcome[0] = action[0]; }});
  CHECK_ERROR(save(model_of(plant), folder / "m.weft"), "'rig' is not a built-in plant");
  CHECK_ERROR(require_writable(folder / "missing/m.weft"), "No such file or directory");
  require_writable(folder / "m.weft");
  CHECK(read_bytes(folder / "m.weft") == "earlier");
  CHECK(std::distance(std::filesystem::directory_iterator(folder / ""), {}) == 1);
}

TEST_CASE("a chain of a million nodes is built, differentiated, saved and freed on a small stack") {
  const auto work = [](void* slope) -> void* {
    const Model model = model_of(
        [](const Value& x) {
          Value y = slice(x, 0, 1) * x.graph().parameter("w");
          for (int n = 0; n < 1'000'000; ++n) y = -y;
          return y;
        },
        {.scale = Scale::none()});
    *static_cast<std::size_t*>(slope) = differentiate(model.predictions[0].value).at("net.w").id();
    save(model, Folder() / "deep.weft");
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{256} << 10);
  pthread_t thread{};
  std::size_t gradient_node = 0;
  REQUIRE(pthread_create(&thread, &attributes, work, &gradient_node) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(gradient_node > 2'000'000);
}

}  // namespace weft::test
