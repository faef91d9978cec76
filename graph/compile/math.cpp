#include "weft/graph/compile/math.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>

namespace weft::compile {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// What the functions below need to know of a floating-point format.
struct Format {
  Scalar bits;
  Count mantissa;
  Count bias;
  double ln2_high;  // few enough digits that its product with any exponent is exact
  int exp_terms;    // Taylor terms that take e^r below half an ulp for |r| <= ln(2) / 2
  int log_terms;
};

Format format_of(Reg x) {
  if (x.type().scalar == Scalar::f32) return {Scalar::i32, 23, 127, 0x1.63p-1, 8, 5};
  return {Scalar::i64, 52, 1023, 0x1.62e42feep-1, 14, 11};
}

double ln2_low(const Format& format) { return static_cast<double>(std::numbers::ln2_v<long double> - format.ln2_high); }

Reg fma(Reg a, Reg b, Reg c) { return a.builder->apply(Opcode::multiply_add, a.type(), a, b, c); }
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

/// factor / n!, for n from `first` up to `end`.
std::vector<double> exp_series(int first, int end, double factor) {
  std::vector<double> coefficients;
  for (int n = 0; n < end; factor /= ++n) {
    if (n >= first) coefficients.push_back(factor);
  }
  return coefficients;
}

/// x = n ln(2) + remainder, with |remainder| <= ln(2) / 2.
struct Octaves {
  Reg remainder;
  Reg scale;  // 2^(n + offset); zero and infinity just past the ends of the range
};

Octaves split_octaves(Reg x, Count offset) {
  const Format format = format_of(x);
  // Adding 1.5 * 2^mantissa rounds to an integer and leaves that integer in the low bits, here with the bias added.
  const Reg magic =
      x.like(std::ldexp(1.5, static_cast<int>(format.mantissa)) + static_cast<double>(format.bias + offset));
  const Reg shifted = fma(x, x.like(std::numbers::log2e), magic);
  const Reg n = shifted - magic;
  return {.remainder = fma(n, x.like(-ln2_low(format)), fma(n, x.like(-format.ln2_high), x)),
          .scale = reinterpret(shift(Opcode::shift_left, reinterpret(shifted, format.bits), format.mantissa),
                               x.type().scalar)};
}

Reg clamp(Reg x, double low, double high) { return at_most(at_least(x, x.like(low)), x.like(high)); }

/// 2 e^r times 2^(n - 1): the halving lets n reach the last octave before overflow.
Reg exp(Reg x) {
  const Format format = format_of(x);
  const auto bias = static_cast<double>(format.bias);
  const auto [r, scale] = split_octaves(clamp(x, (1 - bias) * std::numbers::ln2, (bias + 2) * std::numbers::ln2), -1);
  return polynomial(r, exp_series(0, format.exp_terms, 2)) * scale;
}

/// m / (m + 2) with m = e^2x - 1. Forming m without e^2x itself keeps every digit near zero.
Reg tanh(Reg x) {
  const Format format = format_of(x);
  const auto saturated = static_cast<double>(format.mantissa);
  const auto [r, scale] = split_octaves(clamp(x + x, -saturated, saturated), 0);
  const Reg small = fma(r * r, polynomial(r, exp_series(2, format.exp_terms, 1)), r);
  const Reg m = fma(scale, small, scale - x.like(1));
  return m / (m + x.like(2));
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

  std::vector<double> series;
  for (int term = 1; term < format.log_terms; ++term) series.push_back(2.0 / (2 * term + 1));
  const Reg tail = fma(s * (s * s), polynomial(s * s, series), n * x.like(ln2_low(format)));
  const Reg result = fma(n, x.like(format.ln2_high), fma(s, x.like(2), tail));

  const Reg not_positive = select(equal(x, x.like(0)), x.like(-infinity), x.like(std::nan("")));
  return select(x.like(0) < x, select(x < x.like(infinity), result, x), not_positive);
}

Reg lane_by_lane(Instruction instruction, std::span<const Reg> operands) {
  Builder& builder = *operands[0].builder;
  const RegType type = operands[0].type();
  std::vector<BufferId> buffers;
  for (const Reg operand : operands) {
    buffers.push_back(builder.add_buffer({.scalar = type.scalar, .size = type.lanes}));
    builder.store(buffers.back(), 0, operand);
  }
  builder.loop(type.lanes, [&](Index lane) {
    const Reg a = builder.load(buffers[0], lane);
    const Reg b = buffers.size() > 1 ? builder.load(buffers[1], lane) : Reg();
    builder.store(buffers[0], lane, builder.apply(Opcode::library, a.type(), a, b, {}, Count(instruction)));
  });
  return builder.load(buffers[0], 0, type.lanes);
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
    case Instruction::abs: return builder.apply(Opcode::abs, a.type(), a);
    case Instruction::sqrt: return builder.apply(Opcode::sqrt, a.type(), a);
    case Instruction::exp: return exp(a);
    case Instruction::log: return log(a);
    case Instruction::tanh: return tanh(a);
    case Instruction::sin:
    case Instruction::cos:
    case Instruction::atan:
    case Instruction::pow: return lane_by_lane(instruction, operands);
    case Instruction::less: return as_number(a < b, a);
    case Instruction::less_equal: return as_number(builder.compare(Opcode::less_equal, a, b), a);
    case Instruction::equal: return as_number(equal(a, b), a);
    case Instruction::select: return select(as_condition(a), operands[1], operands[2]);
  }
  throw std::logic_error("unknown instruction");
}

Count instruction_cost(Instruction instruction) {
  switch (instruction) {
    case Instruction::exp:
    case Instruction::log:
    case Instruction::tanh: return 20;
    case Instruction::sin:
    case Instruction::cos:
    case Instruction::atan:
    case Instruction::pow: return 40;
    default: return 1;
  }
}

}  // namespace weft::compile
