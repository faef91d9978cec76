// The commands that take a model file.

#include <algorithm>

#include <fmt/core.h>

#include "input.hpp"
#include "run.hpp"
#include "weft/models/examples/sound.hpp"
#include "weft/models/formats/weft_file.hpp"
#include "weft/models/workflows/drawing.hpp"

namespace weft::cli {
namespace {

bool is_model_file(const std::string& path) { return path.ends_with(".toml") || path.ends_with(".TOML"); }

Model run_stages(ModelFile& file, Run& run) {
  return file.train(run.options(true), [&](const History& stage) {
    run.status.clear();
    fmt::print(stderr, "{} (compiled in {:.3f} s, ran in {:.3f} s)\n", describe(stage), stage.compile_seconds,
               stage.run_seconds);
    const StopRule& rule = file.steps()[file.learner().model().history.size() - 1].stage.stop;
    const auto met = [](const Outcome& outcome) { return outcome.met_target_at.has_value(); };
    if (rule.target && std::ranges::none_of(stage.members, met))
      note(fmt::format("its target of {} was not met", brief(*rule.target)));
  });
}

void print_scores(const ModelFile& file, const Model& model, const Arguments& arguments) {
  const Learner& learner = file.learner();
  Json json{{"output", arguments.output}, {"stages", Json::array()}};
  for (const History& stage : learner.model().history) {
    Json& entry = json["stages"].emplace_back(to_json(stage));
    entry["compile_seconds"] = stage.compile_seconds;
    entry["run_seconds"] = stage.run_seconds;
  }
  std::string text = is_equation(model) ? describe_weights(model) : "";
  const std::size_t warmup = file.warmup();
  json["warmup"] = warmup;
  const auto add = [&](const char* key, const char* rows, const Scores& scores) {
    json[key] = to_json(scores);
    text += fmt::format("on {} {}{}:\n{}", scores.rows, rows,
                        warmup > 0 ? fmt::format(", with --warmup {}", warmup) : "", describe(scores));
  };
  if (!model.predictions.empty()) {
    // An outside simulator may be slow, so where there are validation rows it scores those alone.
    if (arguments.plants.empty() || !learner.has_validation())
      add("training", "training rows", learner.training_scores(model, warmup));
    if (learner.has_validation()) add("validation", "validation rows", learner.validation_scores(model, warmup));
    if (const auto scores = file.out_of_fold_scores()) add("out_of_fold", "rows, each out of its fold", *scores);
  }
  if (model.inversion && model.inversion->plant) {
    json["plant_calls"] = model.inversion->plant_calls;
    text += fmt::format("plant calls in training: {}\n", model.inversion->plant_calls);
  }
  confirm_plants(model);
  arguments.json ? print_json(json) : print(fmt::format("{}saved {}\n", text, arguments.output));
}

std::string draw_model_file(const Arguments& arguments, const DrawOptions& options) {
  const ModelFile file(arguments.model, overrides_of(arguments));
  const Model& model = file.learner().model();
  const std::size_t stages = file.steps().size();
  if (arguments.stage > stages) throw Error(fmt::format("the model file has {} stages", stages));
  const bool needs_loss = options.gradients || model.predictions.empty();
  const std::size_t number = arguments.stage == 0 && needs_loss ? stages : arguments.stage;
  if (number == 0) return draw(model, options);
  return draw(model, options, file.steps()[number - 1].loss, file.steps()[number - 1].stage);
}

}  // namespace

void train(const Arguments& arguments) {
  Run run(arguments);
  ModelFile file(arguments.model, overrides_of(arguments));
  std::vector<std::filesystem::path> sounds;
  if (!arguments.wav.empty()) {
    instrument_of(file.learner().model());
    sounds = {arguments.wav + "-wanted.wav", arguments.wav + "-played.wav"};
  }
  run.check_outputs(file.sources(), sounds);
  for (const std::string& text : file.notes()) note(text);

  const Model model = run_stages(file, run);
  const Learner& learner = file.learner();
  const bool shows_held_out = !arguments.report.empty() && learner.has_validation();
  const std::optional<HeldOut> out_of_fold = arguments.report.empty() ? std::nullopt : file.out_of_fold();
  run.save(model, shows_held_out ? learner.validation_part() : learner.given_table(), file.warmup(),
           out_of_fold ? &*out_of_fold : nullptr);
  if (!sounds.empty()) write_notes(model, learner.table(), sounds[0], sounds[1]);
  print_scores(file, model, arguments);
}

void data(const Arguments& arguments) {
  if (is_model_file(arguments.model))
    return print_table(ModelFile(arguments.model, overrides_of(arguments)).learner().table(), arguments.json);
  print_table(read_data({.data = arguments.model, .format = arguments.format}), arguments.json);
}

void graph(const Arguments& arguments) {
  const DrawOptions options{arguments.gradients, arguments.unroll};
  if (!is_model_file(arguments.model) && arguments.stage != 0)
    throw Error("--stage needs a model file, which holds the losses");
  const std::string text =
      is_model_file(arguments.model) ? draw_model_file(arguments, options) : draw(load(arguments.model), options);
  arguments.json ? print_json({{"graphviz", text}}) : print(text);
}

}  // namespace weft::cli
