#pragma once

#include "weft/models/training/batches.hpp"
#include "weft/models/training/referee.hpp"

namespace weft {

/// Variables by name, each for all members of an ensemble.
using Store = std::map<std::string, std::vector<double>>;

/// What the cohorts of a stage share. Each writes only its own members' parts of `store` and `outcomes`.
struct StageContext {
  const Stage& stage;
  std::size_t members;  // of the whole ensemble
  Store& store;
  std::vector<Outcome>& outcomes;

  std::unique_ptr<Executor> learner;
  Ports learner_ports;
  std::vector<std::string> learnt;  // the variables that the learner changes and that outlive the stage
  std::unique_ptr<Executor> scorer;
  Ports scorer_ports;
  Order scored_rows;
};

/// The members that one executor trains side by side. It does not wait for other cohorts, nor they for it.
class Cohort {
 public:
  Cohort(const StageContext& context, std::size_t first_member, Batches batches);

  /// Trains up to `epoch`, or until all its members have stopped.
  void advance(std::size_t epoch);
  void interrupt() { check(Ending::interrupted); }

  [[nodiscard]] bool finished() const { return running_ == 0; }
  /// The last epoch's loss of its first member.
  [[nodiscard]] double loss() const { return losses_[0]; }

 private:
  /// Reads and clears the mean that a program has gathered for each member.
  class Means {
   public:
    Means(Executor& executor, std::size_t members);
    void take(std::vector<double>& means);

   private:
    Executor* executor_;
    std::size_t total_;
    std::size_t rows_;
    std::vector<double> counts_;
  };

  void load(Executor& executor) const;
  void run_epoch();
  void check(std::optional<Ending> last);
  void keep(std::size_t member);
  void end(std::size_t member, Ending ending);
  Outcome& outcome(std::size_t member) { return context_->outcomes[first_ + member]; }

  const StageContext* context_;
  std::size_t first_;
  std::size_t lanes_;  // members of the executor; those past the end of the ensemble repeat its last
  Batches batches_;
  std::unique_ptr<Executor> learner_;
  std::unique_ptr<Executor> scorer_;
  Means learner_means_;
  Means scorer_means_;
  std::size_t rate_slot_ = 0;
  std::vector<double> full_rates_;

  struct Learnt {
    std::size_t slot;
    std::optional<std::size_t> scorer_slot;
    bool is_weight;
    std::vector<double>* stored;
    std::vector<double> values;  // at the last check
  };
  std::vector<Learnt> learnt_;
  std::vector<std::optional<Referee>> referees_;  // of the members that still run
  std::size_t running_;
  std::size_t epoch_ = 0;
  std::size_t next_point_ = 1;
  std::vector<double> losses_;
  std::vector<double> scratch_;
};

}  // namespace weft
