#pragma once

#include "weft/graph/runtime/executor.hpp"

namespace weft {

/// Computes `values` on all of `data` at once. A value that varies over rows gives a row after another; one that does
/// not, such as a weight's gradient, gives its elements once.
std::vector<std::vector<double>> evaluate(const Values& values, const Data& data = {},
                                          const ExecutorOptions& options = {});

inline std::vector<double> evaluate(const Value& value, const Data& data = {}, const ExecutorOptions& options = {}) {
  return std::move(evaluate(Values{value}, data, options)[0]);
}

/// `count_rows` and `Order::natural` for the inputs of `roots`. Refuses independent rows if `roots` need a sequence.
Order natural_order(const Values& roots, const Data& data);

}  // namespace weft
