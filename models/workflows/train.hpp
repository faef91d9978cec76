#pragma once

#include "weft/models/spec/model_file.hpp"

namespace weft {

struct TrainRequest {
  RunOptions run;
  /// Hears of each stage as it ends.
  std::function<void(const History&)> on_stage;
  /// Gets the model before it is scored, which may take long or fail, so that it can be saved first.
  std::function<void(const Model&)> on_model;
};

struct Trained {
  Model model;
  /// Of all members, with the time that each stage took.
  std::vector<History> stages;
  /// The steps of each record that are not scored.
  std::size_t warmup = 0;
  std::optional<Scores> training;
  std::optional<Scores> validation;
  std::optional<Scores> out_of_fold;
  /// Those of the model file, and then those of its training.
  std::vector<std::string> notes;
};

/// Runs the stages of a model file, and scores the result.
Trained run_train(ModelFile& file, const TrainRequest& request = {});

}  // namespace weft
