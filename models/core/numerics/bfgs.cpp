#include "weft/models/core/numerics/bfgs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace weft {
namespace {

constexpr std::size_t remembered_pairs = 20;

}  // namespace

Bfgs::Status Bfgs::tell(double value, Eigen::VectorXd gradient) {
  constexpr int most_trials = 40;
  if (here_.gradient.size() == 0) {
    here_ = {trial_, value, std::move(gradient)};
    begin_line_search();
    return Status::stepped;
  }

  const bool falls_enough = slope_ < 0 && value < here_.value + 1e-4 * length_ * slope_ && gradient.allFinite();
  const bool has_flattened = falls_enough && gradient.dot(direction_) >= 0.9 * slope_;
  (falls_enough ? too_short_ : too_long_) = length_;
  if (falls_enough) candidate_ = {trial_, value, std::move(gradient)};
  if (!has_flattened && slope_ < 0 && ++trials_ < most_trials) {
    choose_trial();
    return Status::searching;
  }
  if (too_short_ > 0) {
    take_step();
    return Status::stepped;
  }
  // What it remembers may mislead it, so it has converged only if the steepest descent fails too.
  if (memory_.empty()) return Status::converged;
  memory_.clear();
  begin_line_search();
  return Status::searching;
}

/// The two-loop recursion: minus the gradient, times the inverse Hessian that the remembered steps suggest.
Eigen::VectorXd Bfgs::quasi_newton_direction() const {
  Eigen::VectorXd d = -here_.gradient;
  if (memory_.empty()) return d / std::max(1.0, d.norm());
  std::array<double, remembered_pairs> shares{};
  for (std::size_t n = memory_.size(); n-- > 0;) {
    shares[n] = memory_[n].step.dot(d) / memory_[n].curvature;
    d -= shares[n] * memory_[n].change;
  }
  d *= memory_.back().curvature / memory_.back().change.squaredNorm();
  for (std::size_t n = 0; n < memory_.size(); ++n)
    d += (shares[n] - memory_[n].change.dot(d) / memory_[n].curvature) * memory_[n].step;
  return d;
}

void Bfgs::begin_line_search() {
  direction_ = quasi_newton_direction();
  direction_ *= std::min(1.0, longest_step_ / direction_.lpNorm<Eigen::Infinity>());
  slope_ = here_.gradient.dot(direction_);
  if (!(slope_ < 0)) direction_.setZero();
  too_short_ = 0;
  too_long_ = std::numeric_limits<double>::infinity();
  trials_ = 0;
  choose_trial();
}

void Bfgs::choose_trial() {
  length_ = std::isinf(too_long_) ? std::max(1.0, 2 * too_short_) : (too_short_ + too_long_) / 2;
  trial_ = here_.position + length_ * direction_;
}

void Bfgs::take_step() {
  CurvaturePair pair{too_short_ * direction_, candidate_.gradient - here_.gradient};
  pair.curvature = pair.step.dot(pair.change);
  if (pair.curvature > 0) memory_.push_back(std::move(pair));
  if (memory_.size() > remembered_pairs) memory_.pop_front();
  here_ = std::move(candidate_);
  begin_line_search();
}

void Bfgs::archive(Archive& state) {
  const auto exchange = [&](Eigen::VectorXd& vector) {
    vector.conservativeResize(trial_.size());
    state.fixed({vector.data(), static_cast<std::size_t>(vector.size())});
  };
  std::size_t pairs = memory_.size();
  state(here_.value, pairs);
  exchange(here_.position);
  exchange(here_.gradient);
  memory_.resize(std::min(pairs, remembered_pairs));
  for (CurvaturePair& pair : memory_) {
    state(pair.curvature);
    exchange(pair.step);
    exchange(pair.change);
  }
  if (state.is_reading()) begin_line_search();
}

}  // namespace weft
