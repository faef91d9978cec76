// What the command line does is a request and a result in the library.

#include <thread>

#include <nlohmann/json.hpp>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {

TEST_CASE("training, predicting and scoring give their notes and their JSON, and name no flag") {
  ModelFile file(test_case("released/cells.toml"), {.share_of_epochs = 0.01});
  bool was_handed_over = false;
  const Trained trained = run_train(file, {.on_model = [&](const Model& /*model*/) { was_handed_over = true; }});
  CHECK(was_handed_over);

  const Table data = read_table(test_case("released/record.csv"));
  const Evaluated evaluated = run_eval(trained.model, data, {.warmup = trained.warmup});
  CHECK(nlohmann::json::parse(as_json(evaluated))["rmse"] ==
        nlohmann::json::parse(as_json(trained))["training"]["rmse"]);
  CHECK_CONTAINS(as_json(evaluated), "was trained on this table");

  const Predicted predicted = run_predict(load(test_case("released/fit_sequence.weft")), data);
  CHECK(predicted.table.rows() == data.rows());
  CHECK_CONTAINS(predicted.notes.at(0), "see `warmup`");
}

TEST_CASE("a mistake in a rule of an inverse is shown in the rule, and in no file") {
  const Table data = read_table(test_case("rows/twin.csv"));
  const std::string error =
      error_of([&] { invert(data, {.designs = {"a", "b"}, .responses = {"y"}, .constraints = {"a + c < 1"}}); });
  CHECK(error.starts_with("require:1:5: error: unknown name 'c'"));
  CHECK_ERROR(
      invert(data, {.designs = {"a", "b"}, .responses = {"y"}, .bounds = {{"a", {0, 1}}}, .values = {{"a", {"5"}}}}),
      "outside its bounds");
}

TEST_CASE("every kind of work ends with Cancelled once its scope is asked to stop") {
  const Table data = read_table(test_case("released/table.csv"));
  const Model model = load(test_case("released/fit_table.weft"));
  const std::stop_source source;
  {
    const CancelScope scope(source.get_token());
    CHECK(run_predict(model, data).table.rows() == data.rows());
    source.request_stop();
    CHECK_THROWS_AS(read_table(test_case("released/table.csv")), Cancelled);
    CHECK_THROWS_AS(run_predict(model, data), Cancelled);
    CHECK_THROWS_AS(report(model, data), Cancelled);
    CHECK_THROWS_AS(fit(data, {.targets = model.output_columns()}), Cancelled);
  }
  CHECK(run_eval(model, data).parts[0].rows == data.rows());
}

TEST_CASE("a stop from within a stage ends it, and a simulator that never answers") {
  const std::stop_source source;
  const CancelScope scope(source.get_token());
  SUBCASE("a stage") {
    const auto stop = [&](const Progress& /*progress*/) { return source.request_stop(); };
    ModelFile file(example("grain_size.toml"), {.share_of_epochs = 1e6});
    CHECK_THROWS_AS(file.train({.on_progress = stop}), Cancelled);
  }
  SUBCASE("a simulator") {
    const std::jthread stopper([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      source.request_stop();
    });
    const Plant plant = Simulator{.command = "sleep 1000"}.as_plant("slow", {"a"}, {"y"});
    CHECK_THROWS_AS(std::ignore = plant.simulate(Numbers{1}), Cancelled);
  }
}

}  // namespace weft::test
