#pragma once

#include "weft/models/training/stage.hpp"

namespace weft {

/// The programs of one stage, in a graph of their own. Each adds to two variables, whose ratio is its mean over rows.
struct Objective {
  static constexpr const char* total_variable = "tally:total";
  static constexpr const char* rows_variable = "tally:rows";
  /// The fold that each member is scored on.
  static constexpr const char* fold_variable = "setting:fold";

  /// For `members` members side by side.
  Objective(const Value& loss, const Stage& stage, const Dataset& data, std::size_t members);

  Program learn;  // updates the weights, and tallies the loss
  Program score;  // tallies the monitor
};

/// The weights that `stage` trains, among those that `loss` depends on.
std::vector<std::string> trained_weights(const Value& loss, const Stage& stage);

}  // namespace weft
