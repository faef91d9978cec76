#include "weft/models/core/intervals.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "weft/graph/ir/error.hpp"

namespace weft {

ErrorSizes::ErrorSizes(std::vector<double> sizes) {
  std::ranges::sort(sizes);
  const std::size_t kept = std::min<std::size_t>(sizes.size(), 999);
  for (std::size_t n = 1; n <= kept; ++n) ascending.push_back(sizes[(n * (sizes.size() + 1) + kept) / (kept + 1) - 1]);
}

// A new error is equally likely to fall in each of the n + 1 gaps between the known ones.
double ErrorSizes::half_width(double coverage) const {
  const auto gaps = static_cast<double>(ascending.size() + 1);
  const double rank = std::ceil(coverage * gaps - 1e-9);
  if (std::isnan(rank) || rank < 1 || rank >= gaps) {
    throw Error(
        fmt::format("this model's intervals can cover more than 0 and up to {:.4g}, not {}", 1 - 1 / gaps, coverage));
  }
  return ascending[static_cast<std::size_t>(rank) - 1];
}

}  // namespace weft
