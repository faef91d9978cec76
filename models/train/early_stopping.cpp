#include "weft/models/train/early_stopping.hpp"

#include <cmath>

namespace weft {

EarlyStopping::Verdict EarlyStopping::judge(std::size_t epoch, double score, bool is_last, Outcome& outcome) {
  if (!std::isfinite(score)) return {.ending = Ending::diverged};
  const bool is_best = !(outcome.score <= score);
  if (is_best) best_epoch_ = epoch;
  const bool meets_target = rule_->target && score <= *rule_->target;
  if (meets_target && !outcome.met_target_at) outcome.met_target_at = epoch;

  Verdict verdict;
  if (meets_target && rule_->at_target) {
    verdict.ending = Ending::target;
  } else if (rule_->patience > 0 && epoch - best_epoch_ >= rule_->patience) {
    verdict.ending = Ending::patience;
  } else if (rule_->steep && falls_steeply(score)) {
    verdict.ending = Ending::steep;
  }
  if (rule_->steep) scores_.push_back(score);
  verdict.keep = rule_->patience > 0 ? is_best : is_last || verdict.ending;
  if (verdict.keep) outcome.score = score;
  return verdict;
}

// The first checks are passed over: any net falls quickly at first, while it learns the mean of the targets.
bool EarlyStopping::falls_steeply(double score) const {
  constexpr std::size_t settled = 10;
  const std::size_t half_way = scores_.size() / 2;
  return half_way * rule_->every >= settled && score <= scores_[half_way] / 2;
}

}  // namespace weft
