#pragma once

#include <string>
#include <vector>

namespace weft {

/// Inequalities over `design` that keep it out of the places where a plant has failed, and allow those where it has
/// worked. Designs are stored a row after another.
std::vector<std::string> no_go_constraints(const std::vector<double>& failed, const std::vector<double>& worked,
                                           std::size_t width);

/// Whether a range is better stepped through by its logarithm.
inline bool spans_decades(double low, double high) { return low > 0 && high >= 100 * low; }

}  // namespace weft
