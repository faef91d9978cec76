// Gradient descent in batches. Gradients, updates and the loop over batches are all one compiled program.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/models/train/solvers/batches.hpp"
#include "weft/models/train/solvers/solvers.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

double share_of_rate(Schedule schedule, double done) {
  return schedule == Schedule::cosine ? (1 + std::cos(std::numbers::pi * done)) / 2 : 1 - done;
}

std::vector<Update> updates_of(const Problem& problem, const Optimizer& optimizer) {
  const auto& [graph, loss, monitor, weights] = problem.objective;
  // Dividing by the rows last lets the compiler work through a batch in blocks.
  const Values sums = differentiate(loss.terms, weights);
  const Value share = 1 / max(loss.rows, 1);
  Gradients gradients;
  for (std::size_t n = 0; n < weights.size(); ++n)
    gradients[weights[n].name()] = sums[n] * convert(share, sums[n].type().precision);
  return descend(problem.stage.clip ? clip(gradients, *problem.stage.clip) : gradients, optimizer);
}

Values variables_of(const std::vector<Update>& updates) {
  Values variables;
  for (const Update& update : updates) variables.push_back(update.variable);
  return variables;
}

/// A sum over a batch would be another loss than the one that was written, and that is scored.
Plan plan_of(const Problem& problem) {
  const Stage& stage = problem.stage;
  if (!sums_over({problem.objective.loss.terms}, Axes::row))
    return Plan::over(problem.pieces, stage.batch_size(), stage.window);
  if (stage.batch.value_or(all) < problem.pieces.records())
    throw SettingError("batch", fmt::format("this loss sums over all rows, so it cannot take them in batches of {}",
                                            stage.batch_size()));
  return Plan::over(problem.pieces, all, stage.window);
}

class Descent final : public Stepper {
 public:
  Descent(const Problem& problem, const std::vector<Update>& updates)
      : Stepper(variables_of(updates)),
        problem_(problem),
        program_{.updates = updates},
        plan_(plan_of(problem)),
        batches_(problem.pieces, plan_, problem.stage, Random(problem.shuffle_seed)) {
    std::ranges::copy(problem.objective.loss.updates(), std::back_inserter(program_.updates));
  }

  [[nodiscard]] PlannedProgram step() const override { return {program_, plan_}; }

  void compile(const ExecutorOptions& options) override {
    pass_ = Pass(program_, plan_, problem_.data, options);
    rate_slot_ = pass_->slot(rate_variable);
    for (const Value& variable : learnt()) slots_.push_back(pass_->slot(variable.name()));
  }

  [[nodiscard]] std::unique_ptr<Stepper> for_cohort(const Loader& load) const override {
    auto copy = std::make_unique<Descent>(*this);
    load(*copy->pass_);
    copy->full_rates_ = copy->rates_ = copy->pass_->read(rate_slot_);
    copy->batches_.bind(*copy->pass_, copy->pass_.ports(), problem_.data);
    return copy;
  }

  void read(std::size_t learnt, std::span<double> values) const override { pass_->read(slots_[learnt], values); }

  bool run_epoch(std::size_t epoch, std::span<double> losses) override {
    if (const Stage& stage = problem_.stage; stage.schedule != Schedule::constant) {
      const double share =
          share_of_rate(stage.schedule, static_cast<double>(epoch) / static_cast<double>(stage.epochs));
      std::ranges::transform(full_rates_, rates_.begin(), [&](double rate) { return rate * share; });
      pass_->write(rate_slot_, rates_);
    }
    if (!losses.empty() && has_old_losses_) pass_.take_means(losses);
    batches_.run_epoch(*pass_);
    has_old_losses_ = losses.empty();
    if (!losses.empty()) pass_.take_means(losses);
    return true;
  }

  void archive(Archive& state) override {
    state(batches_);
    for (const std::size_t slot : slots_) {
      std::vector<double> values = pass_->read(slot);
      state.fixed(values);
      if (state.is_reading()) pass_->write(slot, values);
    }
  }

 private:
  Problem problem_;
  Program program_;
  Plan plan_;
  Batches batches_;
  Pass pass_;
  std::vector<std::size_t> slots_;
  std::size_t rate_slot_ = 0;
  std::vector<double> full_rates_;
  std::vector<double> rates_;
  bool has_old_losses_ = false;  // in the tally, from epochs whose losses were not taken
};

}  // namespace

std::unique_ptr<Stepper> make_descent(const Problem& problem, const Optimizer& optimizer) {
  return std::make_unique<Descent>(problem, updates_of(problem, optimizer));
}

}  // namespace weft
