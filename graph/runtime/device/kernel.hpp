#pragma once

#include "weft/graph/compile/emit/lower.hpp"

namespace weft::device {

using compile::Count;
using compile::Mapping;

/// A program as a GPU runs it: written for one member, with its memory planned for all.
struct Kernel {
  /// `inputs` and `variables` give the order of ports and of the first residents.
  Kernel(const Program& program, const Values& inputs, const Values& variables, const Plan& plan, Mapping mapping,
         Count most_shared_bytes);

  [[nodiscard]] const compile::Module& module() const { return lowered.module; }

  /// The members that it runs: those of the program, and as many more as fill the last block.
  Count members;
  Count blocks;
  compile::Lowered lowered;
  Count state_bytes = 0;
  Count shared_bytes = 0;
  std::string llvm_ir;  // of a `GpuFunction` named "run"
};

/// A thread for each member if its registers can hold the work, and a block otherwise.
Mapping choose_mapping(const Program& program, const Plan& plan);

}  // namespace weft::device
