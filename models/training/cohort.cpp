#include "weft/models/training/cohort.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "weft/models/training/objective.hpp"

namespace weft {
namespace {

double share_of_rate(Schedule schedule, double done) {
  return schedule == Schedule::cosine ? (1 + std::cos(std::numbers::pi * done)) / 2 : 1 - done;
}

}  // namespace

Cohort::Means::Means(Executor& executor, std::size_t members)
    : executor_(&executor),
      total_(executor.slot(Objective::total_variable)),
      rows_(executor.slot(Objective::rows_variable)),
      counts_(members) {}

void Cohort::Means::take(std::vector<double>& means) {
  executor_->read(total_, means);
  executor_->read(rows_, counts_);
  for (std::size_t n = 0; n < means.size(); ++n) means[n] /= std::max(1.0, std::exchange(counts_[n], 0));
  executor_->write(total_, counts_);
  executor_->write(rows_, counts_);
}

Cohort::Cohort(const StageContext& context, std::size_t first_member, Batches batches)
    : context_(&context),
      first_(first_member),
      lanes_(context.learner->variables()[0].graph().options().members),
      batches_(std::move(batches)),
      learner_(context.learner->clone()),
      scorer_(context.scorer->clone()),
      learner_means_(*learner_, lanes_),
      scorer_means_(*scorer_, lanes_),
      referees_(std::min(lanes_, context.members - first_), Referee(context.stage.stop)),
      running_(referees_.size()),
      losses_(lanes_),
      scratch_(lanes_) {
  load(*learner_);
  load(*scorer_);
  if (context.stage.epochs > 0) {
    rate_slot_ = learner_->slot(rate_variable);
    full_rates_ = learner_->read(rate_slot_);
  }
  for (const std::string& name : context.learnt) {
    const std::size_t slot = learner_->slot(name);
    learnt_.push_back({slot, scorer_->find_slot(name), !name.starts_with(optimizer_state_prefix),
                       &context.store.at(name), learner_->read(slot)});
  }
}

void Cohort::load(Executor& executor) const {
  for (std::size_t slot = 0; slot < executor.variables().size(); ++slot) {
    const Value& variable = executor.variables()[slot];
    const auto stored = context_->store.find(variable.name());
    if (stored == context_->store.end()) continue;
    const std::size_t size = variable.width();
    std::vector<double> values(numbers_per_row(variable));
    for (std::size_t lane = 0; lane < values.size() / size; ++lane) {
      const std::size_t member = std::min(first_ + lane, stored->second.size() / size - 1);
      std::copy_n(&stored->second[member * size], size, &values[lane * size]);
    }
    executor.write(slot, values);
  }
}

void Cohort::advance(std::size_t epoch) {
  const Stage& stage = context_->stage;
  const auto check_if_due = [&] {
    if (epoch_ == stage.epochs) return check(Ending::epochs);
    if (stage.stop.is_named() && epoch_ % stage.stop.every == 0) check(std::nullopt);
  };
  if (epoch_ == 0) check_if_due();
  while (!finished() && epoch_ < epoch) {
    run_epoch();
    check_if_due();
  }
}

void Cohort::run_epoch() {
  const Stage& stage = context_->stage;
  if (stage.schedule != Schedule::constant) {
    const double share = share_of_rate(stage.schedule, static_cast<double>(epoch_) / static_cast<double>(stage.epochs));
    std::ranges::transform(full_rates_, scratch_.begin(), [&](double rate) { return rate * share; });
    learner_->write(rate_slot_, scratch_);
  }
  batches_.run_epoch(*learner_, context_->learner_ports);
  learner_means_.take(losses_);

  const bool plots = ++epoch_ == next_point_;
  if (plots) next_point_ += 1 + epoch_ / 20;
  for (std::size_t member = 0; member < referees_.size(); ++member) {
    if (!referees_[member]) continue;
    if (!std::isfinite(losses_[member])) {
      end(member, Ending::diverged);
    } else if (plots) {
      outcome(member).curve.push_back({epoch_, losses_[member]});
    }
  }
}

void Cohort::check(std::optional<Ending> last) {
  if (finished()) return;
  for (Learnt& variable : learnt_) {
    if (!variable.scorer_slot) continue;
    learner_->read(variable.slot, variable.values);
    scorer_->write(*variable.scorer_slot, variable.values);
  }
  scorer_->run(context_->scorer_ports, context_->scored_rows);
  scorer_means_.take(scratch_);
  for (std::size_t member = 0; member < referees_.size(); ++member) {
    std::optional<Referee>& referee = referees_[member];
    if (!referee) continue;
    const auto [keeps, ending] = referee->judge(epoch_, scratch_[member], last.has_value(), outcome(member));
    if (keeps) keep(member);
    if (const auto why = ending ? ending : last; why && referee) end(member, *why);
  }
}

void Cohort::keep(std::size_t member) {
  const auto own = [&](const Learnt& variable) {
    const std::size_t size = variable.values.size() / lanes_;
    return std::span(variable.values).subspan(member * size, size);
  };
  for (Learnt& variable : learnt_) {
    if (!variable.scorer_slot) learner_->read(variable.slot, variable.values);
    // A saturated unit can hide an infinite weight from the score.
    if (variable.is_weight && !std::ranges::all_of(own(variable), [](double x) { return std::isfinite(x); })) {
      outcome(member).score = std::nan("");
      return end(member, Ending::diverged);
    }
  }
  for (const Learnt& variable : learnt_) {
    std::ranges::copy(own(variable), &(*variable.stored)[(first_ + member) * own(variable).size()]);
  }
}

void Cohort::end(std::size_t member, Ending ending) {
  Outcome& result = outcome(member);
  result.epochs = epoch_;
  result.ending = ending;
  if (ending != Ending::diverged && epoch_ > 0 && result.curve.back().epoch != epoch_) {
    result.curve.push_back({epoch_, losses_[member]});
  }
  std::optional<Referee>& referee = referees_[member];
  if (ending == Ending::diverged && referee && !referee->has_improved()) result.score = std::nan("");
  referee.reset();
  --running_;
}

}  // namespace weft
