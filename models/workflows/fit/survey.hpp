#pragma once

#include "weft/models/workflows/fit/fit.hpp"

namespace weft {

/// The columns of a table, sorted by how a model should read them.
struct Survey {
  Survey(const Table& given, const FitOptions& options);

  [[nodiscard]] std::size_t numeric_inputs() const { return plain.width() + skewed.width(); }
  [[nodiscard]] std::size_t inputs() const { return numeric_inputs() + labels.width(); }
  [[nodiscard]] bool classifies() const { return !target.features[0].labels.empty(); }

  /// How the rows hang together, and which column tells the time.
  Sequence sequence;
  Group plain{"plain"};
  Group skewed{"skewed"};  // read by their logarithms
  Group labels{"labels"};
  Group target;
  /// The scaled values of each of `plain` and then `skewed`, in ascending order.
  std::vector<std::vector<double>> sorted;

  std::size_t rows = 0;  // that have a target
  std::size_t folds = 0;
  std::vector<std::string> notes;
};

}  // namespace weft
