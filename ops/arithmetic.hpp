#pragma once

#include "weft/graph/ir/value.hpp"

// Elementwise arithmetic. Two operands have equal shapes, or one of them has a single element.
namespace weft {

/// For code that looks for these ops in a graph. Others are in core_ops.hpp.
extern const Op less_op, less_equal_op, multiply_op, divide_op, square_op;

Value operator+(const Operand& a, const Operand& b);
Value operator-(const Operand& a, const Operand& b);
Value operator*(const Operand& a, const Operand& b);
Value operator/(const Operand& a, const Operand& b);
Value operator-(const Arg& x);

/// Comparisons give 1 or 0, and have no gradient.
Value operator<(const Operand& a, const Operand& b);
Value operator<=(const Operand& a, const Operand& b);
Value operator>(const Operand& a, const Operand& b);
Value operator>=(const Operand& a, const Operand& b);
Value operator==(const Operand& a, const Operand& b);

/// `a` where `condition` is not 0, else `b`. The branch not taken gets no gradient, whatever its slope.
Value where(const Operand& condition, const Operand& a, const Operand& b);
/// At a tie the gradient goes to `b`.
Value min(const Operand& a, const Operand& b);
Value max(const Operand& a, const Operand& b);

Value abs(const Arg& x);
Value square(const Arg& x);
/// The slope of any root at 0 counts as 0, so that a norm has a gradient there.
Value sqrt(const Arg& x);
Value pow(const Operand& base, const Operand& exponent);
Value exp(const Arg& x);
Value log(const Arg& x);
Value log1p(const Arg& x);
Value tanh(const Arg& x);
Value sin(const Arg& x);
Value cos(const Arg& x);
Value atan(const Arg& x);

/// The same value, through which no gradient passes.
Value stop_gradient(const Arg& x);
/// The value of `actual` with the gradient of `modelled`: how learning gets past a plant, which has no gradient.
Value distal(const Arg& actual, const Arg& modelled);

}  // namespace weft
