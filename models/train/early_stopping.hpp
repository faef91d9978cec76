#pragma once

#include "weft/models/train/stage.hpp"

namespace weft {

/// Applies a stage's stopping rule to the scores of one member.
class EarlyStopping {
 public:
  struct Verdict {
    bool keep = false;  // these weights are the member's result so far
    std::optional<Ending> ending;
  };

  explicit EarlyStopping(const StopRule& rule) : rule_(&rule) {}

  /// Also notes the score, if its weights are kept, in `outcome`.
  Verdict judge(std::size_t epoch, double score, bool is_last, Outcome& outcome);

  /// Whether any score was better than that of the starting weights.
  [[nodiscard]] bool has_improved() const { return best_epoch_ > 0; }

  void archive(Archive& state) { state(best_epoch_, scores_); }

 private:
  [[nodiscard]] bool falls_steeply(double score) const;

  const StopRule* rule_;
  std::size_t best_epoch_ = 0;
  std::vector<double> scores_;  // at every check, if the rule asks for a steep fall
};

}  // namespace weft
