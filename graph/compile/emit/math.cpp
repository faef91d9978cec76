#include "weft/graph/compile/emit/math.hpp"

#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "weft/graph/ir/error.hpp"

namespace weft::compile {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// What the functions below need to know of a floating-point format. Each count of terms takes its series below half an
/// ulp over its reduced range.
struct Format {
  Scalar bits;
  Count mantissa;
  Count bias;
  double ln2_high;  // few enough digits that its product with any exponent is exact
  int exp_terms;
  int pade_degree;
  int log_terms;
  int sin_terms;
  int atan_terms;
  std::array<double, 4> pi_parts;  // likewise exact, times any multiple of a half up to `largest_angle` / pi
  double largest_angle;
};

// NOLINTBEGIN(modernize-use-std-numbers): these are leading digits only
Format format_of(Reg x) {
  if (x.type().scalar == Scalar::f32) {
    return {Scalar::i32, 23, 127, 0x1.62e4p-1, 8, 3, 5, 7, 10, {0x3.24p0, 0x.3F6p-8, 0x.A88p-20, 0x.85A308Dp-32},
            0x1p12};
  }
  return {Scalar::i64, 52,
          1023,        0x1.62e42fefa38p-1,
          14,          6,
          11,          11,
          21,          {0x3.243F6A8p0, 0x.885A308Dp-28, 0x.313198A2p-60, 0x.E03707344A409p-92},
          0x1p21};
}
// NOLINTEND(modernize-use-std-numbers)

double ln2_low(const Format& format) { return static_cast<double>(std::numbers::ln2_v<long double> - format.ln2_high); }

Reg fma(Reg a, Reg b, Reg c) { return a.builder->apply(Opcode::multiply_add, a.type(), a, b, c); }
Reg abs(Reg x) { return x.builder->apply(Opcode::abs, x.type(), x); }
Reg smallest_normal(Reg x) { return x.like(std::ldexp(1, static_cast<int>(1 - format_of(x).bias))); }
Reg equal(Reg a, Reg b) { return a.builder->compare(Opcode::equal, a, b); }
Reg reinterpret(Reg x, Scalar as) { return x.builder->apply(Opcode::reinterpret, {as, x.type().lanes}, x); }

Reg shift(Opcode direction, Reg x, Count places) {
  return x.builder->apply(direction, x.type(), x, x.builder->integer(x.type(), places));
}

/// Estrin's scheme. Its depth is the logarithm of Horner's, and depth is what a row-by-row update waits for.
Reg polynomial(Reg x, const std::vector<double>& coefficients) {
  std::vector<Reg> terms;
  terms.reserve(coefficients.size());
  for (const double coefficient : coefficients) terms.push_back(x.like(coefficient));
  for (Reg power = x; terms.size() > 1; power = power * power) {
    std::vector<Reg> pairs;
    for (std::size_t i = 0; i < terms.size(); i += 2) {
      pairs.push_back(i + 1 < terms.size() ? fma(terms[i + 1], power, terms[i]) : terms[i]);
    }
    terms = pairs;
  }
  return terms[0];
}

/// `term(n)` for n from `first` up to `end`.
template <class Term>
std::vector<double> series(int first, int end, Term term) {
  std::vector<double> coefficients;
  for (int n = first; n < end; ++n) coefficients.push_back(term(n));
  return coefficients;
}

double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
double alternating(int n) { return n % 2 == 0 ? 1 : -1; }

/// Adding this rounds to an integer, and leaves that integer in the low bits.
double rounding_magic(const Format& format) { return std::ldexp(1.5, static_cast<int>(format.mantissa)); }

/// rate * x = n ln(2) + rate * remainder, with |rate * remainder| <= ln(2) / 2. The remainder is exact because only the
/// leading digits of ln(2) are taken off. `correction` makes up for the rest, and nothing has to wait for it.
struct Octaves {
  Octaves(Reg x, double rate, Count offset = 0) {
    const Format format = format_of(x);
    const Reg magic = x.like(rounding_magic(format) + static_cast<double>(format.bias + offset));
    const Reg shifted = fma(x, x.like(rate * std::numbers::log2e), magic);
    n = shifted - magic;
    remainder = fma(n, x.like(-format.ln2_high / rate), x);
    power = reinterpret(shift(Opcode::shift_left, reinterpret(shifted, format.bits), format.mantissa), x.type().scalar);
    correction = fma(n, x.like(-ln2_low(format)), x.like(1));
  }

  Reg n;
  Reg remainder;
  Reg power;  // 2^(n + offset); zero and infinity just past the ends of the range
  Reg correction;
};

Reg clamp(Reg x, double low, double high) { return at_most(at_least(x, x.like(low)), x.like(high)); }

/// Coefficient k of P in Pade's approximant e^(rate r) = P(r) / P(-r).
double pade(const Format& format, double rate, int k) {
  const int m = format.pade_degree;
  return std::pow(rate, k) * factorial(2 * m - k) * factorial(m) / (factorial(2 * m) * factorial(k) * factorial(m - k));
}

/// 2 e^r times 2^(n - 1): the halving lets n reach the last octave before overflow.
Reg exp(Reg x) {
  const Format format = format_of(x);
  const auto bias = static_cast<double>(format.bias);
  const auto [n, r, power, correction] =
      Octaves(clamp(x, (1 - bias) * std::numbers::ln2, (bias + 2) * std::numbers::ln2), 1, -1);
  return polynomial(r, series(0, format.exp_terms, [](int k) { return 2 / factorial(k); })) * (power * correction);
}

/// 1 / (1 + e^-x), whose division merges with that of the approximant.
Reg sigmoid(Reg x) {
  const Format format = format_of(x);
  const auto bias = static_cast<double>(format.bias);
  const auto [n, r, power, correction] =
      Octaves(clamp(x, -(bias + 1) * std::numbers::ln2, bias * std::numbers::ln2), -1);
  const Reg rising = polynomial(r, series(0, format.pade_degree + 1, std::bind_front(pade, format, 1)));
  const Reg falling = polynomial(r, series(0, format.pade_degree + 1, std::bind_front(pade, format, -1)));
  return rising / fma(power * correction, falling, rising);
}

/// With e^2|x| = s (E + O) / (E - O), from the even and odd parts of P, it is m / (m + 2 (E - O)), where
/// m = (s - 1) E + (s + 1) O. That keeps every digit near zero, where s is 1, and cannot exceed 1.
Reg tanh(Reg x) {
  const Format format = format_of(x);
  const Reg size = at_most(abs(x), x.like(static_cast<double>(format.mantissa) / 2));
  const Octaves octaves(size, 2);
  // An inexact remainder will do, since its error grows only as the slope vanishes.
  const Reg r = fma(octaves.n, x.like(-std::numbers::ln2 / 2), size);
  const int degree = format.pade_degree;
  const Reg even = polynomial(r * r, series(0, degree / 2 + 1, [&](int k) { return pade(format, 2, 2 * k); }));
  const Reg odd_by_r =
      polynomial(r * r, series(0, (degree + 1) / 2, [&](int k) { return pade(format, 2, 2 * k + 1); }));
  const Reg m = fma((octaves.power + x.like(1)) * r, odd_by_r, (octaves.power - x.like(1)) * even);
  return x.builder->apply(Opcode::copy_sign, x.type(), m / fma(even - r * odd_by_r, x.like(2), m), x);
}

/// With x = m 2^n and m within a factor sqrt(2) of 1: n ln(2) + 2 atanh(s), where s = (m - 1) / (m + 1).
Reg log(Reg x) {
  const Format format = format_of(x);
  const Scalar scalar = x.type().scalar;
  const Reg bits = reinterpret(x, format.bits);
  const Reg octaves =
      shift(Opcode::shift_right, bits - reinterpret(x.like(std::numbers::sqrt2 / 2), format.bits), format.mantissa);
  const Reg m = reinterpret(bits - shift(Opcode::shift_left, octaves, format.mantissa), scalar);
  const Reg n = x.builder->convert(x.builder->convert(octaves, Scalar::i32), scalar);
  const Reg s = (m - x.like(1)) / (m + x.like(1));

  const Reg odd_terms = polynomial(s * s, series(1, format.log_terms, [](int k) { return 2.0 / (2 * k + 1); }));
  const Reg tail = fma(s * (s * s), odd_terms, n * x.like(ln2_low(format)));
  const Reg result = fma(n, x.like(format.ln2_high), fma(s, x.like(2), tail));

  // Denormal numbers count as zero, whatever the processor's mode.
  const Reg smallest = smallest_normal(x);
  const Reg not_positive = select(abs(x) < smallest, x.like(-infinity), x.like(std::nan("")));
  return select(x.builder->compare(Opcode::less_equal, smallest, x), select(x < x.like(infinity), result, x),
                not_positive);
}

/// atan(x) = k pi / 4 + atan(t), with k of 0, 1 or 2 chosen so that |t| <= tan(pi / 8).
Reg atan(Reg x) {
  const Reg a = abs(x);
  const Reg one = x.like(1);
  const Reg is_large = x.like(std::numbers::sqrt2 + 1) < a;
  const Reg is_middling = x.like(std::numbers::sqrt2 - 1) < a;
  const auto by_range = [&](Reg small, Reg middling, Reg large) {
    return select(is_large, large, select(is_middling, middling, small));
  };
  const Reg t = by_range(a, a - one, x.like(-1)) / by_range(one, a + one, a);
  const Reg tail =
      polynomial(t * t, series(1, format_of(x).atan_terms, [](int k) { return alternating(k) / (2 * k + 1); }));
  const Reg size =
      by_range(x.like(0), x.like(std::numbers::pi / 4), x.like(std::numbers::pi / 2)) + fma(t * (t * t), tail, t);
  return x.builder->apply(Opcode::copy_sign, x.type(), size, x);
}

Reg lane_by_lane(Instruction instruction, std::span<const Reg> operands) {
  Builder& builder = *operands[0].builder;
  const RegType type = operands[0].type();
  const auto call = [&](const std::function<Reg(Reg)>& pick) {
    const Reg b = operands.size() > 1 ? pick(operands[1]) : Reg();
    return builder.apply(Opcode::library, {type.scalar}, pick(operands[0]), b, {}, Count(instruction));
  };
  if (type.lanes == 1) return call(std::identity());
  const Reg result = builder.local(operands[0]);
  builder.loop(type.lanes, [&](Index index) {
    const Reg lane = builder.reg(index);
    const Reg value = call([&](Reg x) { return builder.apply(Opcode::extract, {type.scalar}, x, lane); });
    builder.set(result, builder.apply(Opcode::insert, type, builder.get(result), value, lane));
  });
  return builder.get(result);
}

/// sin(x) = (-1)^n sin(x - n pi), and cos(x) = (-1)^n sin(x - (n - 1/2) pi).
Reg reduced_sine(Instruction instruction, Reg x) {
  const Format format = format_of(x);
  const Reg magic = x.like(rounding_magic(format));
  const Reg phase = x.like(instruction == Instruction::cos ? 0.5 : 0);
  const Reg shifted = fma(x, x.like(std::numbers::inv_pi), phase) + magic;
  Reg r = x;
  for (const double part : format.pi_parts) r = fma(shifted - magic - phase, x.like(-part), r);
  const Reg tail =
      polynomial(r * r, series(1, format.sin_terms, [](int k) { return alternating(k) / factorial(2 * k + 1); }));
  const Reg sign = shift(Opcode::shift_left, reinterpret(shifted, format.bits), 8 * bytes_of(format.bits) - 1);
  return reinterpret(reinterpret(fma(r * (r * r), tail, r), format.bits) + sign, x.type().scalar);
}

/// A GPU has no C library to leave huge angles to. But its multiply-add is always fused, which keeps the reduction in
/// float64 exact for as long as n can be found. Past that the answer is NaN.
Reg huge_sine(Instruction instruction, Reg x) {
  Builder& builder = *x.builder;
  if (builder.has_c_library()) return lane_by_lane(instruction, std::array{x});
  const Reg wide = reduced_sine(instruction, builder.convert(x, Scalar::f64));
  return select(abs(x) < x.like(0x1p45), builder.convert(wide, x.type().scalar), x.like(std::nan("")));
}

Reg sine(Instruction instruction, Reg x) {
  Builder& builder = *x.builder;
  const Reg near = reduced_sine(instruction, x);
  const Reg is_huge = x.like(format_of(x).largest_angle) < abs(x);
  const Reg result = builder.local(near);
  builder.when(builder.apply(Opcode::any, {Scalar::boolean}, is_huge),
               [&] { builder.set(result, select(is_huge, huge_sine(instruction, x), near)); });
  return builder.get(result);
}

/// Without the C library it is e^(b log |a|) in float64, with the signs and special cases of C.
Reg pow(Reg base, Reg exponent) {
  Builder& builder = *base.builder;
  if (builder.has_c_library()) return lane_by_lane(Instruction::pow, std::array{base, exponent});
  const Reg a = builder.convert(base, Scalar::f64);
  const Reg b = builder.convert(exponent, Scalar::f64);
  const Reg one = a.like(1);
  const auto is_whole = [](Reg x) {
    const Reg no_fraction = x.like(0x1p52);
    const Reg size = at_most(abs(x), no_fraction);
    return equal(size + no_fraction - no_fraction, size);
  };
  const Reg size = select(equal(abs(a), one), one, exp(b * log(abs(a))));
  const Reg if_whole = select(is_whole(b * b.like(0.5)), size, builder.apply(Opcode::copy_sign, a.type(), size, a));
  const Reg if_fraction = select(a < a.like(0), select(equal(a, a.like(-infinity)), size, a.like(std::nan(""))), size);
  return builder.convert(select(equal(b, b.like(0)), one, select(is_whole(b), if_whole, if_fraction)),
                         base.type().scalar);
}

Reg as_number(Reg condition, Reg like) { return select(condition, like.like(1), like.like(0)); }

Reg as_condition(Reg x) {
  const Reg one = x.like(1);
  const Reg zero = x.like(0);
  const Statement& source = x.builder->statement(x);
  if (source.opcode == Opcode::select && source.operands[1] == one.id && source.operands[2] == zero.id) {
    return {x.builder, source.operands[0]};
  }
  return x.builder->compare(Opcode::not_equal, x, zero);
}

}  // namespace

Reg flush_denormal(Reg x) { return select(abs(x) < smallest_normal(x), x.like(0), x); }

Reg emit_instruction(Instruction instruction, std::span<const Reg> operands) {
  const Reg a = operands.front();
  const Reg b = operands.back();
  Builder& builder = *a.builder;
  switch (instruction) {
    case Instruction::copy: return a;
    case Instruction::add: return a + b;
    case Instruction::subtract: return a - b;
    case Instruction::multiply: return a * b;
    case Instruction::divide: return a / b;
    case Instruction::negate: return builder.apply(Opcode::negate, a.type(), a);
    case Instruction::abs: return abs(a);
    case Instruction::sqrt: return builder.apply(Opcode::sqrt, a.type(), a);
    case Instruction::exp: return exp(a);
    case Instruction::log: return log(a);
    case Instruction::tanh: return tanh(a);
    case Instruction::sigmoid: return sigmoid(a);
    case Instruction::sin:
    case Instruction::cos: return sine(instruction, a);
    case Instruction::atan: return atan(a);
    case Instruction::pow: return pow(a, b);
    case Instruction::less: return as_number(a < b, a);
    case Instruction::less_equal: return as_number(builder.compare(Opcode::less_equal, a, b), a);
    case Instruction::equal: return as_number(equal(a, b), a);
    case Instruction::select: return select(as_condition(a), operands[1], operands[2]);
  }
  throw InternalError("unknown instruction");
}

}  // namespace weft::compile
