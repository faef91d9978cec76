#pragma once

#include "weft/models/core/score.hpp"
#include "weft/models/spec/model_file.hpp"

namespace weft {

struct FitOptions {
  /// Patterns over columns. The targets are numbers, or one column of labels.
  std::vector<std::string> targets;
  /// By default, every other column that a model could learn from.
  std::vector<std::string> inputs;
  /// The rows are the steps of a dynamic system.
  bool sequence = false;
  /// Rows with the same value in this column are held out together. In a sequence, they are one record.
  std::string group;
  /// The column that tells the time, or "none". By default it is found by itself.
  std::string time;
  /// Cells that lie absurdly far from all others are true, and are trained on.
  bool keeps_outliers = false;
  std::uint64_t seed = 0;
  DataFile file;
  RunOptions run;
};

struct Fitted {
  /// Its `recipe` trains the same weights.
  Model model;
  /// What was done with the columns and rows.
  std::vector<std::string> notes;
  /// Each row as predicted without it: by the model, by a linear one, and by the mean.
  Scores held_out;
  Scores linear;
  Scores mean;
  /// The predictions behind `held_out`.
  HeldOut predictions;
  bool linear_is_as_good = false;
  bool mean_is_as_good = false;
};

/// An accurate model of a table or a dynamic system, with no settings to choose. Throws `Cancelled` if
/// `on_progress` stops it.
Fitted fit(const Table& table, const FitOptions& options);

}  // namespace weft
