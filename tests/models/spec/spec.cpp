// A model as typed data.

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

ModelSpec line_spec() {
  return {.let = {{"start", 1.0 / 3}},
          .nets = {{"line", Equations{{"slope", "param(start)"}, {"y", "slope * x"}}}},
          .predict = {{"y", "line(a)"}},
          .stages = {{.loss = "sse(line(a), y)", .optimizer = StageSpec::Optimizer::lm}}};
}

Overrides on_a_line() { return {.table = Table({{"a", Numbers{1, 2, 3}}, {"y", Numbers{2, 4, 6}}})}; }

}  // namespace

TEST_CASE("a spec trains with no file, and its errors cite none") {
  CHECK(ModelFile(line_spec(), on_a_line()).train().graph.variable("line.slope").values[0] == near(2, 1e-9));

  ModelSpec spec = line_spec();
  spec.stages[0].loss = "sse(lime(a), y)";
  CHECK(error_of([&] { ModelFile(spec, on_a_line()); }).starts_with("loss:1:5: error: unknown function or net 'lime'"));
  spec = line_spec();
  spec.stages[0].epochs = -5;
  CHECK_ERROR(ModelFile(spec, on_a_line()), "'epochs' must be a whole number");
  spec = line_spec();
  spec.let.push_back({"start", 2});
  CHECK_ERROR(ModelFile(spec, on_a_line()), "'let' has 'start' twice");
  spec = line_spec();
  spec.stages[0].momentum = 0.9;
  CHECK_ERROR(ModelFile(spec, on_a_line()), "'momentum' is not a setting of \"lm\"");
}

TEST_CASE("the recipe of a spec that was read and then changed has the change") {
  ModelSpec spec = read_model_spec(example("cooling.toml"));
  CHECK(ModelFile(spec).learner().model().recipe == spec.origin.place.source->text);
  spec.stages[0].epochs = 77;
  CHECK_CONTAINS(ModelFile(spec).learner().model().recipe, "epochs = 77");
}

TEST_CASE("a written spec keeps every digit, and any text stays text") {
  ModelSpec spec = line_spec();
  const std::string awkward = "a \"b\"\n[[stage]]\\ \x7f µ";
  spec.columns = {{"group", {awkward}}};
  spec.init = {{awkward, UniformSpec{1e-300}}};
  const ModelSpec again = parse_model_spec({"m.toml", to_toml(spec)});
  CHECK(again.let[0].value.number == 1.0 / 3);
  CHECK(again.columns[0].value[0].text == awkward);
  CHECK(again.init[0].name.text == awkward);
  CHECK(again.stages.size() == 1);
}

TEST_CASE("each example, written again, trains the same weights") {
  for (const char* name : {"grain_size.toml", "cooling.toml", "distal/violin.toml", "hybrid/grain_4-7-4-2.toml"}) {
    CAPTURE(name);
    const Folder folder;
    const std::string text = to_toml(read_model_spec(example(name)), folder / "m.toml");
    const auto weights_of = [](const std::filesystem::path& path) {
      Model model = ModelFile(path, {.share_of_epochs = 0.002}).train();
      model.recipe.clear();
      return encode_model(model);
    };
    CHECK((weights_of(folder.write("m.toml", text)) == weights_of(example(name))));
  }
}

}  // namespace weft::test
