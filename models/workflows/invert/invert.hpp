#pragma once

#include "weft/models/core/outcomes.hpp"
#include "weft/models/spec/model_file.hpp"

namespace weft {

struct InvertOptions {
  /// Patterns over columns.
  std::vector<std::string> designs;
  std::vector<std::string> responses;

  /// By column, in place of the data's range.
  std::map<std::string, std::pair<double, double>> bounds;
  /// By column, the only numbers or labels that it may take. A single one fixes it.
  std::map<std::string, std::vector<std::string>> values;
  /// Inequalities over the design's columns, as in "gap + diameter < period".
  std::vector<std::string> constraints;
  /// An expression over them. Among designs that meet a target, the one where it is least is taken.
  std::string cost;
  bool stays_near_data = true;
  /// Cells that lie absurdly far from all others are true, and are trained on.
  bool keeps_outliers = false;

  /// A trained forward model to use, .weft or .onnx.
  std::string forward;
  /// The true system: it gives samples where the inverse goes, and the final score.
  std::optional<Plant> plant;
  /// The same as an outside program, which is given the columns of the design.
  std::optional<Simulator> simulator;
  std::size_t plant_calls = 2000;

  /// Scales the time spent on training.
  double effort = 1;
  std::uint64_t seed = 0;
  /// How the recipe names `Inverted::data`.
  DataFile file;
  RunOptions run;
};

struct Inverted {
  /// Response in, design out. Its `recipe` trains it again from `data`.
  Model model;
  /// The rows that it learnt from or was chosen by, the plant's included, with their design numbers.
  Table data;
  /// The rows that took no part in either.
  Table held_out;
  std::vector<std::string> notes;

  /// On held-out targets: the inverse, and a net that was fitted to give the recorded designs. Their `outcomes` are by
  /// `source`, but a judge vouches for no smaller RMSE than it has itself.
  Scores inverse;
  Scores direct;
  OutcomeSource source = OutcomeSource::judge;
  /// The forward model on the same held-out rows.
  Scores forward;
  /// The designs for which the plant has failed.
  std::size_t plant_failures = 0;
};

/// Fits a forward model, freezes it, and trains an inverse through it, with no settings to choose. With a plant, and
/// bounds or values for each column of the design, it needs no data.
Inverted invert(const std::optional<Table>& data, const InvertOptions& options);

}  // namespace weft
