#include "weft/models/train/cohort.hpp"

#include <algorithm>
#include <cmath>

#include "weft/graph/ir/cancel.hpp"

namespace weft {

Cohort::Cohort(const StageContext& context, std::size_t first_member)
    : context_(&context),
      first_(first_member),
      stopping_(std::min(context.lanes, context.members - first_), EarlyStopping(context.stage.stop)),
      running_(stopping_.size()),
      losses_(context.lanes),
      scores_(context.lanes) {}

void Cohort::start() {
  scorer_ = context_->scorer;
  load(*scorer_);
  if (context_->stepper == nullptr) return;
  stepper_ = context_->stepper->for_cohort([this](Executor& executor) { load(executor); });
  for (const Value& variable : stepper_->learnt()) {
    const std::string name = variable.name();
    const bool is_optimizer_state = variable_of(variable).role == Variable::Role::optimizer_state;
    learnt_.push_back({scorer_->find_slot(name), !is_optimizer_state, &context_->store.at(name),
                       std::vector<double>(numbers_per_row(variable))});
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

void Cohort::advance(std::chrono::steady_clock::time_point deadline) {
  if (finished()) return;
  const auto is_late = [&] { return std::chrono::steady_clock::now() >= deadline; };
  const auto check_if_due = [&] {
    if (is_checked(epoch_)) check(epoch_ == context_->stage.epochs ? std::optional(Ending::epochs) : std::nullopt);
  };
  if (epoch_ == 0) {
    start();
    check_if_due();
  }
  while (!finished()) {
    throw_if_cancelled();
    // Whoever hears of the pause is told the last epoch's loss.
    const bool may_pause = !context_->has_costly_losses || is_late();
    run_epoch(may_pause) ? check_if_due() : check(stepper_->ending());
    if (may_pause && !finished() && is_late()) return;
  }
  stepper_.reset();
  scorer_ = {};
}

// Members that have not begun get no score, which leaves them out of the result.
void Cohort::interrupt() {
  if (epoch_ > 0) return check(Ending::interrupted);
  for (std::size_t member = 0; !finished(); ++member) end(member, Ending::interrupted);
}

void Cohort::show_weights(Store& store) const {
  for (std::size_t n = 0; n < learnt_.size() && stepper_; ++n) {
    if (!learnt_[n].is_weight) continue;
    std::vector<double> values(learnt_[n].values.size());
    stepper_->read(n, values);
    const std::size_t size = values.size() / context_->lanes;
    std::vector<double>& shown = store.at(stepper_->learnt()[n].name());
    for (std::size_t member = 0; member < stopping_.size(); ++member) {
      if (stopping_[member]) std::copy_n(&values[member * size], size, &shown[(first_ + member) * size]);
    }
  }
}

void Cohort::archive(Archive& state) {
  state(epoch_, next_point_);
  state.fixed(losses_);
  for (std::optional<EarlyStopping>& stopping : stopping_) {
    bool runs = stopping.has_value();
    state(runs);
    if (!stopping) continue;
    if (runs) {
      state(*stopping);
    } else {
      stopping.reset();
      --running_;
    }
  }
  if (finished() || epoch_ == 0) return;
  if (state.is_reading()) start();
  if (stepper_) state(*stepper_);
}

bool Cohort::is_checked(std::size_t epoch) const {
  const Stage& stage = context_->stage;
  return epoch == stage.epochs || (stage.stop.is_named() && epoch % stage.stop.every == 0);
}

bool Cohort::run_epoch(bool needs_losses) {
  const bool plots = epoch_ + 1 == next_point_;
  const bool notes = !context_->has_costly_losses || plots || is_checked(epoch_ + 1);
  const bool can_go_on = stepper_->run_epoch(epoch_++, notes || needs_losses ? losses_ : std::span<double>());
  if (plots) next_point_ += 1 + epoch_ / 20;
  if (notes) note_losses(plots);
  return can_go_on;
}

void Cohort::note_losses(bool plots) {
  for (std::size_t member = 0; member < stopping_.size(); ++member) {
    if (!stopping_[member]) continue;
    if (!std::isfinite(losses_[member])) {
      end(member, Ending::diverged);
    } else if (plots) {
      outcome(member).curve.push_back({epoch_, losses_[member]});
    }
  }
}

void Cohort::check(std::optional<Ending> last) {
  if (finished()) return;
  for (std::size_t n = 0; n < learnt_.size(); ++n) {
    auto& [scorer_slot, is_weight, stored, values] = learnt_[n];
    if (!scorer_slot) continue;
    stepper_->read(n, values);
    scorer_->write(*scorer_slot, values);
  }
  has_read_all_ = false;
  scorer_->run(scorer_.ports(), context_->scored_rows);
  scorer_.take_means(scores_);
  for (std::size_t member = 0; member < stopping_.size(); ++member) {
    std::optional<EarlyStopping>& stopping = stopping_[member];
    if (!stopping) continue;
    const auto [keeps, ending] = stopping->judge(epoch_, scores_[member], last.has_value(), outcome(member));
    if (keeps) keep(member);
    if (const auto why = ending ? ending : last; why && stopping) end(member, *why);
  }
}

void Cohort::keep(std::size_t member) {
  const auto own = [&](const Learnt& variable) {
    const std::size_t size = variable.values.size() / context_->lanes;
    return std::span(variable.values).subspan(member * size, size);
  };
  for (std::size_t n = 0; n < learnt_.size() && !has_read_all_; ++n) {
    if (!learnt_[n].scorer_slot) stepper_->read(n, learnt_[n].values);
  }
  has_read_all_ = true;
  for (const Learnt& variable : learnt_) {
    // A saturated unit can hide an infinite weight from the score.
    if (variable.is_weight && !std::ranges::all_of(own(variable), [](double x) { return std::isfinite(x); })) {
      outcome(member).score = std::nan("");
      return end(member, Ending::diverged);
    }
  }
  for (const Learnt& variable : learnt_) {
    std::ranges::copy(own(variable), &(*variable.stored)[(first_ + member) * own(variable).size()]);
  }
  if (stepper_ && epoch_ > 0) stepper_->describe(outcome(member));
}

void Cohort::end(std::size_t member, Ending ending) {
  Outcome& result = outcome(member);
  result.epochs = epoch_;
  result.ending = ending;
  if (ending != Ending::diverged && !result.curve.empty() && result.curve.back().epoch != epoch_) {
    result.curve.push_back({epoch_, losses_[member]});
  }
  std::optional<EarlyStopping>& stopping = stopping_[member];
  if (ending == Ending::diverged && stopping && !stopping->has_improved()) result.score = std::nan("");
  stopping.reset();
  --running_;
}

}  // namespace weft
