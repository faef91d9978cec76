#pragma once

#include "weft/models/train/objective.hpp"

namespace weft {

/// An executor with its inputs. A copy has an executor of its own.
class Pass {
 public:
  Pass() = default;
  Pass(const Program& program, const Plan& plan, const Data& data, const ExecutorOptions& options);
  Pass(const Pass& other);
  Pass(Pass&&) = default;
  Pass& operator=(const Pass& other) { return *this = Pass(other); }
  Pass& operator=(Pass&&) = default;
  ~Pass() = default;

  Executor* operator->() const { return executor_.get(); }
  Executor& operator*() const { return *executor_; }
  [[nodiscard]] const Ports& ports() const { return ports_; }

  /// For a program with a `Tally`: gives each member's mean since the last call, and returns the first one's rows.
  double take_means(std::span<double> means);

 private:
  std::unique_ptr<Executor> executor_;
  Ports ports_;
  std::size_t total_slot_ = 0;
  std::size_t rows_slot_ = 0;
  std::vector<double> rows_;
};

/// What a stepper works on. It must outlive the stepper.
struct Problem {
  const Objective& objective;
  const Stage& stage;
  const Data& data;
  const Order& pieces;
  std::uint64_t shuffle_seed;
};

/// A way to lower the loss, an epoch at a time. Making one checks the problem; `compile` does the costly part.
class Stepper {
 public:
  /// Gives an executor's variables the values of one cohort.
  using Loader = std::function<void(Executor&)>;

  virtual ~Stepper() = default;
  Stepper& operator=(const Stepper&) = delete;

  virtual void compile(const ExecutorOptions& options) = 0;
  /// What it runs for each step or, if it takes all rows at once, for each trial of a step.
  [[nodiscard]] virtual PlannedProgram step() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Stepper> for_cohort(const Loader& load) const = 0;

  /// The variables that it changes and that outlive the stage: weights, and an optimiser's state.
  [[nodiscard]] const Values& learnt() const { return learnt_; }
  virtual void read(std::size_t learnt, std::span<double> values) const = 0;

  /// Gives each member's loss; Adam and SGD also take an empty span, for none. Returns false once no further epoch
  /// would help.
  virtual bool run_epoch(std::size_t epoch, std::span<double> losses) = 0;
  /// Why, once it has.
  [[nodiscard]] virtual Ending ending() const { return Ending::converged; }
  /// All that it carries from one epoch to the next.
  virtual void archive(Archive& state) = 0;
  /// Adds what it knows of the weights as they now are.
  virtual void describe(Outcome& /*outcome*/) {}

 protected:
  explicit Stepper(Values learnt) : learnt_(std::move(learnt)) {}
  Stepper(const Stepper&) = default;

 private:
  Values learnt_;
};

}  // namespace weft
