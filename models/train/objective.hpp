#pragma once

#include "weft/models/train/stage.hpp"

namespace weft {

/// A value that is summed over the rows, with the number of rows that count.
struct Tally {
  static constexpr const char* total_variable = "tally:total";
  static constexpr const char* rows_variable = "tally:rows";

  /// Adds both to their variables.
  [[nodiscard]] std::vector<Update> updates() const;

  /// For a pass over all of `order` with the weights held still: in blocks of records and windows of steps, unless a
  /// row's term needs the others.
  [[nodiscard]] Plan plan(const Order& order, std::size_t window) const;

  Value terms;  // of each row, times its weight; 0 for a row that does not count
  Value rows;   // within one window of one batch
};

/// What a stage lowers and what it is scored by, in a graph of their own.
struct Objective {
  /// The fold that each member is scored on.
  static constexpr const char* fold_variable = "setting:fold";

  /// For `members` members side by side.
  Objective(const Value& row_loss, const Stage& stage, const Dataset& data, std::size_t members);

  Graph graph;
  Tally loss;
  Tally monitor;
  Values weights;  // those to train
};

/// The weights that `stage` trains, among those that `loss` depends on.
std::vector<std::string> trained_weights(const Value& loss, const Stage& stage);

}  // namespace weft
