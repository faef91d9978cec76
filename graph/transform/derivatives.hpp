#pragma once

// Private to graph/: what reverse and forward mode share.

#include <vector>

#include "weft/graph/ir/graph.hpp"

namespace weft {

/// The elements that a derivative is taken by. A slice stands for its part of the whole vector, since a function may
/// read those elements through that vector or through another slice of it.
struct IndependentVariable {
  /// Refuses a `v` that `y` does not read although both are computed from the same leaves, as when one expression is
  /// written twice. Zero would then be true of the node, and false of what it means.
  IndependentVariable(const Value& y, const Value& v);

  /// The part of `derivative`, which is by `whole`, that is by these elements.
  [[nodiscard]] Value part_of(const Value& derivative) const;
  /// A change of these elements as one of `whole`.
  [[nodiscard]] Value widened(const Value& change) const;

  Value whole;
  std::size_t first = 0;
  std::size_t width;
};

/// Those of `nodes` that can turn an infinite operand into a finite value, as in exp(-k / x) at x = 0. The chain rule
/// gives zero times infinity there, where the limit is zero.
Values absorbers_of_infinity(const Values& nodes);

/// Marks, by node id, the values that a singular op among `nodes` can make infinite without crossing a matrix.
std::vector<bool> may_be_infinite(const Values& nodes);

Value zero_if_nan(const Value& x);

}  // namespace weft
