#include "weft/models/workflows/train.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/models/data/numbers.hpp"

namespace weft {

Trained run_train(ModelFile& file, const TrainRequest& request) {
  const Learner& learner = file.learner();
  Trained result{.model = file.train(request.run, request.on_stage),
                 .stages = learner.model().history,
                 .warmup = file.warmup(),
                 .notes = file.notes()};
  if (request.on_model) request.on_model(result.model);

  for (std::size_t n = 0; n < result.stages.size(); ++n) {
    const std::optional<double> target = file.steps()[n].stage.stop.target;
    const auto met_it = [](const Outcome& outcome) { return outcome.met_target_at.has_value(); };
    if (target && std::ranges::none_of(result.stages[n].members, met_it))
      result.notes.push_back(
          fmt::format("stage {}: its target of {} was not met", result.stages[n].stage, brief(*target)));
  }
  if (!result.model.predictions.empty()) {
    // An outside simulator may be slow, so where there are validation rows it scores those alone.
    const auto is_builtin = [](const Plant& plant) { return plant.definition().is_builtin; };
    if (!learner.has_validation() || std::ranges::all_of(result.model.plants, is_builtin))
      result.training = learner.training_scores(result.model, result.warmup);
    if (learner.has_validation()) result.validation = learner.validation_scores(result.model, result.warmup);
    result.out_of_fold = file.out_of_fold_scores();
  }
  result.model.confirm_plants();
  return result;
}

}  // namespace weft
