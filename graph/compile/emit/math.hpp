#pragma once

#include <span>

#include "weft/graph/compile/emit/builder.hpp"
#include "weft/graph/ir/instruction.hpp"

namespace weft::compile {

/// Emits an instruction for every lane of its operands. exp, log and tanh stay within 4 ulp.
Reg emit_instruction(Instruction instruction, std::span<const Reg> operands);

Reg flush_denormal(Reg x);

}  // namespace weft::compile
