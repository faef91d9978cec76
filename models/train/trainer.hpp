#pragma once

#include "weft/models/train/stage.hpp"

namespace weft {

/// Runs stages one after another. It numbers them, which seeds their shuffling, and keeps the optimiser's state.
class Trainer {
 public:
  /// Lowers the mean of `loss` over the rows, and leaves the result in the weights of its graph. Throws `Divergence`,
  /// and changes no weight, if every member diverges with no earlier weights to fall back on. `also` is state of the
  /// caller's own, to be kept in the checkpoint with the stage's.
  History train(const Value& loss, const Dataset& data, const Stage& stage, const RunOptions& options = {},
                const std::function<void(Archive&)>& also = {});

 private:
  std::size_t stages_ = 0;
  std::map<std::string, std::vector<double>> optimizer_state_;
};

inline History train(const Value& loss, Data data, const Stage& stage = {}, const RunOptions& options = {}) {
  return Trainer().train(loss, {std::move(data)}, stage, options);
}

/// Throws what `train` would about these arguments, without the work, so that a mistake in a late stage shows at once.
void check_stage(const Value& loss, const Dataset& data, const Stage& stage);
/// What a stage runs for each step of its optimiser.
PlannedProgram step_of(const Value& loss, const Dataset& data, const Stage& stage);

}  // namespace weft
