#pragma once

#include "weft/models/core/score.hpp"
#include "weft/models/report/axis.hpp"

namespace weft::reporting {

/// One column as a model computes it and as a table holds it, row by row. A label is its position in the feature.
struct Reading {
  [[nodiscard]] bool is_text() const { return !feature.labels.empty(); }

  Feature feature;
  Numbers computed;  // missing during the warm-up
  Numbers measured;  // missing where the table has no value
  /// Over the rows that have both.
  std::size_t scored = 0;
  ColumnScore score;
};

/// A model tried on a table.
struct Readings {
  /// `results` are those of `model`, or of models like it, as from `predict_rows`.
  Readings(const Model& model, const Table& table, Rows predicted_rows, const std::vector<Numbers>& results,
           std::size_t warmup);

  Rows rows;
  std::vector<Reading> predicted;
  /// For an inverse: the outcomes of its actions as `computed`, against those that were wanted, and who says so.
  std::vector<Reading> outcomes;
  std::string judge;
};

/// `measured` less `computed`.
Numbers residuals(const Numbers& measured, const Numbers& computed);

}  // namespace weft::reporting
