#pragma once

#include "weft/graph/ir/core_ops.hpp"

// Products, reductions and rearrangements within one row.
namespace weft {

/// A matrix times a vector, or a vector times a matrix.
Value matmul(const Arg& a, const Arg& b);
Value outer(const Arg& a, const Arg& b);

Value sum(const Arg& x);
Value mean(const Arg& x);
Value norm(const Arg& x);
/// The largest element. Elements that tie share its gradient equally.
Value largest(const Arg& x);

Value concat(const std::vector<Arg>& parts);
/// `x` cut into `count` parts of equal width.
Values split(const Arg& x, std::size_t count);

}  // namespace weft
