#pragma once

#include <chrono>

#include "weft/models/train/early_stopping.hpp"
#include "weft/models/train/stepper.hpp"

namespace weft {

/// Variables by name, each for all members of an ensemble.
using Store = std::map<std::string, std::vector<double>>;

/// What the cohorts of a stage share. Each writes only its own members' parts of `store` and `outcomes`.
struct StageContext {
  const Stage& stage;
  Graph graph;          // the user's
  std::size_t members;  // of the whole ensemble
  std::size_t lanes;    // members of a cohort; those past the end of the ensemble repeat its last
  Store& store;
  std::vector<Outcome>& outcomes;

  const Stepper* stepper;  // none for a stage of no epochs
  Pass scorer;
  Order scored_rows;
  /// Fetching every member's loss from a GPU can take longer than the epoch, so it is done only when they are needed.
  bool has_costly_losses = false;
};

/// The members that one executor trains side by side. It does not wait for other cohorts, nor they for it.
class Cohort {
 public:
  Cohort(const StageContext& context, std::size_t first_member);

  /// Trains for one epoch, and on until `deadline` or until all its members have stopped.
  void advance(std::chrono::steady_clock::time_point deadline);
  void interrupt();
  /// Puts the weights that its running members have now in `store`.
  void show_weights(Store& store) const;
  void archive(Archive& state);
  [[nodiscard]] std::size_t epoch() const { return epoch_; }

  [[nodiscard]] bool finished() const { return running_ == 0; }
  /// The last epoch's loss of its first member.
  [[nodiscard]] double loss() const { return losses_[0]; }

 private:
  void start();
  void load(Executor& executor) const;
  [[nodiscard]] bool is_checked(std::size_t epoch) const;
  bool run_epoch(bool needs_losses);
  void note_losses(bool plots);
  void check(std::optional<Ending> last);
  void keep(std::size_t member);
  void end(std::size_t member, Ending ending);
  Outcome& outcome(std::size_t member) { return context_->outcomes[first_ + member]; }

  const StageContext* context_;
  std::size_t first_;
  // These two exist only while it runs, so that a large ensemble need not hold them all at once.
  std::unique_ptr<Stepper> stepper_;
  Pass scorer_;

  struct Learnt {
    std::optional<std::size_t> scorer_slot;
    bool is_weight;
    std::vector<double>* stored;
    std::vector<double> values;  // at the last check
  };
  std::vector<Learnt> learnt_;
  bool has_read_all_ = false;                           // at this check, of those that the scorer does not need too
  std::vector<std::optional<EarlyStopping>> stopping_;  // of the members that still run
  std::size_t running_;
  std::size_t epoch_ = 0;
  std::size_t next_point_ = 1;
  std::vector<double> losses_;
  std::vector<double> scores_;
};

}  // namespace weft
