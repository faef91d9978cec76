#include "weft/ops/arithmetic.hpp"

#include <cmath>
#include <limits>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/ops/custom.hpp"

namespace weft {
namespace {

enum Range : std::uint8_t { finite, singular, saturating };

Op primitive(const char* name, Instruction instruction, Range range, GradientRule gradient) {
  return builtin({.name = name,
                  .arity = gradient.arity,
                  .instruction = instruction,
                  .gradient = std::move(gradient.call),
                  .singular = range == singular,
                  .saturates = range == saturating});
}

/// By squaring, which is exact in sign and much faster than the general power.
Value whole_power(const Value& base, unsigned exponent) {
  Value result;
  for (Value factor = base; exponent != 0; exponent /= 2) {
    if (exponent % 2 == 1) result = result.empty() ? factor : result * factor;
    if (exponent > 1) factor = square(factor);
  }
  return result;
}

}  // namespace

const Op less_op = builtin({.name = "<", .arity = 2, .instruction = Instruction::less});
const Op less_equal_op = builtin({.name = "<=", .arity = 2, .instruction = Instruction::less_equal});
const Op stop_gradient_op = builtin({.name = "stop_gradient", .arity = 1, .instruction = Instruction::copy});

const Op subtract_op =
    primitive("-", Instruction::subtract, finite, [](auto, auto, auto, auto dy) { return Values{dy, -dy}; });
const Op multiply_op =
    primitive("*", Instruction::multiply, finite, [](auto a, auto b, auto, auto dy) { return Values{dy * b, dy * a}; });
const Op divide_op = primitive("/", Instruction::divide, singular,
                               [](auto, auto b, auto y, auto dy) { return Values{dy / b, -(dy / b) * y}; });
const Op negate_op = primitive("negate", Instruction::negate, finite, [](auto, auto, auto dy) { return -dy; });
const Op abs_op =
    primitive("abs", Instruction::abs, finite, [](auto x, auto, auto dy) { return dy * ((x > 0) - (x < 0)); });

const Op sqrt_op = primitive("sqrt", Instruction::sqrt, singular,
                             [](auto, auto y, auto dy) { return dy * where(y == 0, 0, 0.5 / y); });
const Op exp_op = primitive("exp", Instruction::exp, singular, [](auto, auto y, auto dy) { return dy * y; });
const Op log_op = primitive("log", Instruction::log, singular, [](auto x, auto, auto dy) { return dy / x; });
const Op tanh_op =
    primitive("tanh", Instruction::tanh, saturating, [](auto, auto y, auto dy) { return dy * (1 - y * y); });
const Op sin_op = primitive("sin", Instruction::sin, finite, [](auto x, auto, auto dy) { return dy * cos(x); });
const Op cos_op = primitive("cos", Instruction::cos, finite, [](auto x, auto, auto dy) { return dy * -sin(x); });
const Op atan_op =
    primitive("atan", Instruction::atan, saturating, [](auto x, auto, auto dy) { return dy / (1 + x * x); });

// a^0 does not depend on a, nor 0^b on b, but the general slopes there are zero times infinity. As for sqrt, the
// infinite slope of a root at 0 counts as 0, so that (x / k)^n has a slope by k where x is 0.
const Op pow_op = primitive("^", Instruction::pow, singular, [](auto a, auto b, auto y, auto dy) {
  return Values{dy * where((a == 0) * (b >= 0) * (b < 1), 0, b * pow(a, b - 1)), dy * where(a == 0, 0, y * log(a))};
});

// In min and max, NaN in either operand gives NaN.
const Op min_op = builtin(elementwise({
    .name = "min",
    .value = [](auto a, auto b) { return where(b < a, b, where(b == b, a, b)); },
    .gradient = [](auto a, auto b, auto, auto dy) { return Values{where(a < b, dy, 0), where(a < b, 0, dy)}; },
    .gate = Gate::kink,
    .singular = false,
}));

const Op max_op = builtin(elementwise({
    .name = "max",
    .value = [](auto a, auto b) { return where(a < b, b, where(b == b, a, b)); },
    .gradient = [](auto a, auto b, auto, auto dy) { return Values{where(a > b, dy, 0), where(a > b, 0, dy)}; },
    .gate = Gate::kink,
    .singular = false,
}));

const Op square_op = builtin(elementwise({
    .name = "square",
    .value = [](auto x) { return x * x; },
    .gradient = [](auto x, auto, auto dy) { return (dy * 2) * x; },
    .singular = false,
}));

const Op log1p_op = builtin(elementwise({
    .name = "log1p",
    // Rounding 1 + x changes log(u) and u - 1 alike, so their ratio keeps its digits (Kahan).
    .value =
        [](auto x) {
          const Value u = 1 + x;
          return where(u == 1, x, log(u) * where(u == std::numeric_limits<double>::infinity(), 1, x / (u - 1)));
        },
    .gradient = [](auto x, auto, auto dy) { return dy / (1 + x); },
}));

const Op distal_op = builtin(elementwise({
    .name = "distal",
    .value = [](auto actual, auto) { return actual; },
    .gradient = [](auto, auto, auto, auto dy) { return Values{{}, dy}; },
    .singular = false,
}));

Value operator+(const Operand& a, const Operand& b) { return add_op(a, b); }
Value operator-(const Operand& a, const Operand& b) { return subtract_op(a, b); }
Value operator*(const Operand& a, const Operand& b) { return multiply_op(a, b); }
Value operator/(const Operand& a, const Operand& b) { return divide_op(a, b); }
Value operator-(const Arg& x) { return negate_op(x); }

Value operator<(const Operand& a, const Operand& b) { return less_op(a, b); }
Value operator<=(const Operand& a, const Operand& b) { return less_equal_op(a, b); }
Value operator>(const Operand& a, const Operand& b) { return less_op(b, a); }
Value operator>=(const Operand& a, const Operand& b) { return less_equal_op(b, a); }
Value operator==(const Operand& a, const Operand& b) { return equal_op(a, b); }

Value where(const Operand& condition, const Operand& a, const Operand& b) { return where_op(condition, a, b); }
Value min(const Operand& a, const Operand& b) { return min_op(a, b); }
Value max(const Operand& a, const Operand& b) { return max_op(a, b); }

Value abs(const Arg& x) { return abs_op(x); }
Value square(const Arg& x) { return square_op(x); }
Value sqrt(const Arg& x) { return sqrt_op(x); }
Value exp(const Arg& x) { return exp_op(x); }
Value log(const Arg& x) { return log_op(x); }
Value log1p(const Arg& x) { return log1p_op(x); }
Value tanh(const Arg& x) { return tanh_op(x); }
Value sin(const Arg& x) { return sin_op(x); }
Value cos(const Arg& x) { return cos_op(x); }
Value atan(const Arg& x) { return atan_op(x); }
Value stop_gradient(const Arg& x) { return stop_gradient_op(x); }

Value distal(const Arg& actual, const Arg& modelled) {
  require_same_shape("distal", actual, modelled);
  return distal_op(actual, modelled);
}

Value pow(const Operand& base, const Operand& exponent) {
  constexpr double largest_by_squaring = 8;
  const double n = exponent.value.empty() ? exponent.number : uniform_constant(exponent.value).value_or(0);
  const bool is_scalar = exponent.value.empty() || exponent.value.width() == 1;
  if (base.value.empty() || !is_scalar || n == 0 || n != std::floor(n) || std::abs(n) > largest_by_squaring) {
    return pow_op(base, exponent);
  }
  return whole_power(n > 0 ? base.value : 1 / base.value, static_cast<unsigned>(std::abs(n)));
}

}  // namespace weft
