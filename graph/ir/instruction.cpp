#include "weft/graph/ir/instruction.hpp"

#include <cmath>

#include "weft/graph/ir/error.hpp"

namespace weft {

double compute(Instruction instruction, double a, double b, double c) {
  switch (instruction) {
    case Instruction::copy: return a;
    case Instruction::add: return a + b;
    case Instruction::subtract: return a - b;
    case Instruction::multiply: return a * b;
    case Instruction::divide: return a / b;
    case Instruction::negate: return -a;
    case Instruction::abs: return std::abs(a);
    case Instruction::sqrt: return std::sqrt(a);
    case Instruction::exp: return std::exp(a);
    case Instruction::log: return std::log(a);
    case Instruction::tanh: return std::tanh(a);
    case Instruction::sigmoid: return 1 / (1 + std::exp(-a));
    case Instruction::sin: return std::sin(a);
    case Instruction::cos: return std::cos(a);
    case Instruction::atan: return std::atan(a);
    case Instruction::pow: return std::pow(a, b);
    case Instruction::less: return a < b ? 1 : 0;
    case Instruction::less_equal: return a <= b ? 1 : 0;
    case Instruction::equal: return a == b ? 1 : 0;
    case Instruction::select: return a != 0 ? b : c;
  }
  throw InternalError("unknown instruction");
}

}  // namespace weft
