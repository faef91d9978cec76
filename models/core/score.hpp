#pragma once

#include "weft/models/core/model.hpp"

namespace weft {

/// The errors of one predicted column, in the user's units. A text column has an accuracy and nothing else.
struct ColumnScore {
  void archive(Archive& state) { state(column, rmse, mae, largest, r2, accuracy); }

  std::string column;
  double rmse = 0;
  double mae = 0;
  double largest = 0;
  /// 1 - MSE / variance; NaN if the measured values are all the same.
  double r2 = 0;
  std::optional<double> accuracy;
};

struct Scores {
  /// Over all columns of numbers; for an inverse, of its outcomes by the best source. NaN if there are none.
  [[nodiscard]] double overall_rmse() const;
  void archive(Archive& state) {
    state(label, rows, columns, mse, mse_alone, mse_one_step, mse_on_plant, mse_judged, mse_expected, outcomes);
  }

  /// The value of the `by` column that these rows share; empty for all rows.
  std::string label;
  std::size_t rows = 0;
  std::vector<ColumnScore> columns;
  /// The mean squared error over all numeric columns, and for a recurrent model the same with each row on its own.
  std::optional<double> mse;
  std::optional<double> mse_alone;
  /// For a recurrent model, the same one step ahead: with the error of the step before taken off each prediction.
  std::optional<double> mse_one_step;
  /// For an inverse, the mean squared error of the outcome: by each `OutcomeSource`.
  std::optional<double> mse_on_plant;
  std::optional<double> mse_judged;
  std::optional<double> mse_expected;
  /// And the errors of each column of the outcome, by the best source that it has.
  std::vector<ColumnScore> outcomes;
};

struct ScoreOptions {
  /// As in `predict`. These steps are not scored.
  std::size_t warmup = 0;
  /// Also scores the rows of each value of this column by themselves.
  std::string by;
};

/// All rows first, then each part.
std::vector<Scores> score(const Model& model, const Table& table, const ScoreOptions& options = {});
std::vector<Scores> score(const Model& model, const Table& table, const Rows& rows, const ScoreOptions& options = {});

/// For elements of `group` that are already at hand, in the user's units and a row after another.
Scores score(const Group& group, std::vector<double> computed, std::vector<double> measured);

/// A judge shares the gaps and the noise of the data with the forward model, and agrees with it where both are wrong.
/// So it cannot show that an error is less than its own.
void raise_to_judge_errors(const Inversion& inversion, std::span<ColumnScore> outcomes);

/// What a model predicts for rows that it was not trained on.
struct HeldOut {
  Rows rows;
  /// As from `predict_rows`.
  std::vector<std::vector<double>> predicted;
  std::size_t warmup = 0;
  /// Simpler predictions of the same rows, by name.
  std::vector<std::pair<std::string, Scores>> baselines;
};

/// Models that have each been trained without some rows.
struct CrossValidation {
  /// The elements of each predicted group, as in `predict_rows`, each row by the model that was not trained on it.
  [[nodiscard]] std::vector<std::vector<double>> predict(const Table& table, const Rows& rows, std::size_t warmup,
                                                         std::size_t threads = 1) const;

  std::vector<Model> models;
  /// For each row, the model that predicts it. A negative number stands for the first.
  std::vector<double> folds;
};

/// For predictions by models like `model`.
Scores score_held_out(const Model& model, const Table& table, const HeldOut& held_out);
Scores score(const CrossValidation& validation, const Table& table, const Rows& rows, std::size_t warmup);

/// For a prediction that is the mean of the other folds' rows. `folds` and `measured` have an entry for each of `rows`.
Scores score_of_mean(const Group& group, const std::vector<double>& measured, std::span<const double> folds,
                     const Rows& rows, std::size_t warmup);

/// Positions in `rows` that are scored: all of them under an empty label, then those of each value of column `by`.
std::vector<std::pair<std::string, std::vector<std::size_t>>> scored_parts(const Table& table, const Rows& rows,
                                                                           const ScoreOptions& options);

}  // namespace weft
