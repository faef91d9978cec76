#pragma once

#include <cstdint>

namespace weft {

/// The scalar operations that every back end implements. All elementwise ops reduce to these.
enum class Instruction : std::uint8_t {
  copy,
  add,
  subtract,
  multiply,
  divide,
  negate,
  abs,
  sqrt,
  exp,
  log,
  tanh,
  sigmoid,
  sin,
  cos,
  atan,
  pow,
  less,  // comparisons give 1 or 0
  less_equal,
  equal,
  select,  // b where a is not 0, else c
};

/// The meaning of each instruction.
double compute(Instruction instruction, double a, double b, double c);

}  // namespace weft
