#pragma once

#include "weft/ops/net.hpp"

// A gradient cannot move an action that takes only a few values. So an inverse gets one copy for each value, all are
// trained, and each row takes the copy whose outcome is nearest to the one wanted.
namespace weft {

/// Copy n of `net`, named "NET.n", has weights of its own, and its output `element` is always `values[n]`.
std::vector<Net> one_for_each(const Net& net, std::size_t element, const std::vector<double>& values);

/// In each row, the candidate with the least error; the first of them at a tie.
Value least_error(const Values& candidates, const Values& errors);

}  // namespace weft
