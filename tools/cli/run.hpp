#pragma once

#include <atomic>
#include <semaphore>

#include "options.hpp"
#include "output.hpp"
#include "signals.hpp"
#include "weft/models/train/checkpoint.hpp"

namespace weft::cli {

/// What the commands that train and save a model share: progress, the checkpoint, and the way to stop. At a signal it
/// saves the checkpoint.
class Run {
 public:
  struct Output {
    std::filesystem::path path;
    const char* extension;
  };

  Run(const SaveOptions& options, const Invocation& invocation);

  /// Refuses outputs that cannot be written, or that are among `inputs` or each other.
  void check_outputs(std::vector<std::filesystem::path> inputs, std::vector<Output> more = {}) const;
  /// With `can_end_early`, a signal ends the stage, and `save` then keeps the model as it stands beside the output.
  RunOptions options(const ExecutorOptions& executor, bool can_end_early = false);
  /// Writes the model and, if it was asked for, its report.
  void save(const Model& model, const PageMaker& make_report);

  StatusLine status;

 private:
  std::string interrupt();

  const SaveOptions& options_;
  const Invocation& invocation_;
  Checkpoint checkpoint_;
  std::atomic<bool> can_end_early_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::binary_semaphore has_ended_early_{0};
  std::mutex saving_;
  bool is_saved_ = false;
  std::optional<OnSignal> on_signal_;
};

}  // namespace weft::cli
