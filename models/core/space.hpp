#pragma once

#include "weft/graph/ir/graph.hpp"

namespace weft {

/// The designs that an inverse may give, element by element and in the user's units.
struct DesignSpace {
  /// A column that takes only some values. Those of a text column are vectors.
  struct Choice {
    [[nodiscard]] std::size_t end() const { return first + options[0].size(); }

    std::size_t first = 0;
    std::vector<std::vector<double>> options;
  };

  /// `design` with each choice made as nearly as it can be.
  [[nodiscard]] Value snap(const Value& design) const;
  /// The design in this space that is nearest to `design`, but moved towards the anchor as far as `feasible`, a
  /// function of its graph's only input, requires.
  [[nodiscard]] Value admit(const Value& design, const Value& feasible = {}) const;
  /// The middle of each element's range and half its length, in the logarithm where that is used.
  [[nodiscard]] std::pair<std::vector<double>, std::vector<double>> centre_and_reach() const;
  /// 1 for each element that is no part of a choice, else 0.
  [[nodiscard]] std::vector<double> continuous() const;
  /// Whether all its lists suit designs of this width.
  [[nodiscard]] bool fits(std::size_t width) const;

  std::vector<double> low;
  std::vector<double> high;
  /// 1 where steps are taken in the logarithm, else 0.
  std::vector<double> logarithmic;
  std::vector<Choice> choices;  // in the order of their elements
  /// A design well within the constraints.
  std::vector<double> anchor;
  /// Designs to start a search from, one after another. Like the anchor, they are drawn, and are no rows of the data.
  std::vector<double> samples;
  /// The unit in which the scaled error of each element of a response is counted. Empty for 1 throughout.
  std::vector<double> spreads;
  /// A target is reached if the root mean square of those errors is no greater.
  double tolerance = 0;
  /// How far the forward model may be from the truth, by the same measure.
  double margin = 0;
};

/// `numbers` as a float64 constant in the graph of `x`.
Value exactly(const Value& x, const std::vector<double>& numbers);

}  // namespace weft
