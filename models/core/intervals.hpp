#pragma once

#include <vector>

namespace weft {

/// The sizes of a model's errors on rows that it was not trained on, from which intervals follow.
struct ErrorSizes {
  ErrorSizes() = default;
  /// Keeps at most 999 of them, evenly spaced in rank.
  explicit ErrorSizes(std::vector<double> sizes);

  /// The half-width within which a new row's error falls with at least this chance, if it is like the rows held out.
  [[nodiscard]] double half_width(double coverage) const;

  std::vector<double> ascending;
};

}  // namespace weft
