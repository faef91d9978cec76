#pragma once

#include <atomic>
#include <semaphore>

#include "output.hpp"
#include "signals.hpp"
#include "weft/models/train/checkpoint.hpp"

namespace weft::cli {

/// Throws if the results of a simulator of this model have turned out to be void.
void confirm_plants(const Model& model);

/// What the commands that train and save a model share: progress, the checkpoint, and the way to stop. At a signal it
/// saves the checkpoint.
class Run {
 public:
  explicit Run(const Arguments& arguments);

  /// Refuses outputs that cannot be written, or that are among `inputs` or each other.
  void check_outputs(std::vector<std::filesystem::path> inputs, std::vector<std::filesystem::path> more = {}) const;
  /// With `can_end_early`, a signal ends the stage, and `save` then keeps the model as it stands beside the output.
  RunOptions options(bool can_end_early = false);
  /// Writes the model and, if it was asked for, its report on `data`.
  void save(const Model& model, const Table& data, std::size_t warmup = 0, const HeldOut* held_out = nullptr);

  StatusLine status;

 private:
  std::string interrupt();

  const Arguments& arguments_;
  Checkpoint checkpoint_;
  std::atomic<bool> can_end_early_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::binary_semaphore has_ended_early_{0};
  std::mutex saving_;
  bool is_saved_ = false;
  std::optional<OnSignal> on_signal_;
};

}  // namespace weft::cli
