#pragma once

#include <optional>

#include "weft/graph/ir/graph.hpp"

// The ops that passes must be able to write themselves. All others are in ops/.
namespace weft {

extern const Op input_op;
extern const Op variable_op;
extern const Op constant_op;
extern const Op step_op;
extern const Op delay_op;
extern const Op copy_op;
extern const Op sum_op;
extern const Op slice_op;
extern const Op embed_op;
extern const Op add_op;
extern const Op equal_op;
extern const Op where_op;

/// `x` repeated over the elements and axes of `type`, and converted to its precision.
Value broadcast(const Value& x, const Type& type);
Value convert(const Arg& x, Precision precision);
/// The sum over rows, time steps or members.
Value sum_over(const Arg& x, Axes axes);
/// `x` summed over whatever `type` lacks and repeated over whatever it adds: the gradient of both operations.
Value conform(const Value& x, const Type& type);

/// Elements `begin` to `end`, the latter excluded.
Value slice(const Arg& x, std::size_t begin, std::size_t end);
/// A vector that holds each part from its element in `offsets` on, and zero elsewhere.
Value embed(const Values& parts, std::vector<std::size_t> offsets, std::size_t width);

/// For functions in which repeating a single element would hide a mistake.
void require_same_shape(const char* function, const Value& a, const Value& b);

/// The number in all elements of `x`, if it is such a constant.
std::optional<double> uniform_constant(const Value& x);

}  // namespace weft
