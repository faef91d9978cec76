#include <fmt/core.h>

#include "run.hpp"
#include "weft/models/examples/sound.hpp"

namespace weft::cli {
namespace {

std::string as_text(const Trained& trained) {
  std::string text = is_equation(trained.model) ? describe_weights(trained.model) : "";
  const std::string warmup = trained.warmup > 0 ? fmt::format(", with --warmup {}", trained.warmup) : "";
  for (const auto& [rows, scores] : {std::pair("training rows", trained.training),
                                     {"validation rows", trained.validation},
                                     {"rows, each out of its fold", trained.out_of_fold}}) {
    if (scores) text += fmt::format("on {} {}{}:\n{}", scores->rows, rows, warmup, describe(*scores));
  }
  return text + describe_plant_calls(trained.model.plant_calls());
}

class TrainCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"train", "Run a model file's stages", "tank.toml --set hidden=12 -o tank.weft"};
  }

  void declare(Parser& parser) override {
    save_.declare(parser);
    device_.declare(parser);
    parser.option("--wav", "NAME", &wav_, "For the violin: write NAME-wanted.wav and NAME-played.wav");
    parser.flag("--interpret", interprets_, "Use the slow reference interpreter");
    model_file_.declare(parser, "MODEL.toml");
  }

  [[nodiscard]] Footprint footprint() const override { return {{save_.output, save_.report}, model_file_.plants}; }

  void run(const Invocation& invocation) override {
    Run run(save_, invocation);
    ModelFile file(model_file_.path, model_file_.overrides(save_));
    std::vector<Run::Output> sounds;
    if (!wav_.empty()) {
      instrument_of(file.learner().model());
      sounds = {{wav_ + "-wanted.wav", ".wav"}, {wav_ + "-played.wav", ".wav"}};
    }
    run.check_outputs(file.sources(), sounds);
    note_all(file.notes());

    TrainRequest request{.run = run.options(device_.executor(), true)};
    if (interprets_) request.run.executor.backend = Backend::interpreter;
    request.on_stage = [&](const History& stage) {
      run.status.clear();
      fmt::print(stderr, "{} (compiled in {:.3f} s, ran in {:.3f} s)\n", describe(stage), stage.compile_seconds,
                 stage.run_seconds);
    };
    request.on_model = [&](const Model& model) {
      run.save(model, [&](const ReportOptions& page) { return report(model, file, page); });
      if (!sounds.empty()) write_notes(model, file.learner().table(), sounds[0].path, sounds[1].path);
    };
    const Trained trained = run_train(file, request);
    note_all(trained.notes);
    print_saved(invocation, save_.output, as_json(trained), as_text(trained));
  }

 private:
  ModelFileOptions model_file_;
  SaveOptions save_;
  DeviceOptions device_;
  std::string wav_;
  bool interprets_ = false;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace weft::cli
