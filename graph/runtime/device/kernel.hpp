#pragma once

#include "weft/graph/compile/passes.hpp"

namespace weft::device {

using compile::Count;
using compile::Mapping;

/// A completed program before the passes, cut down to one member. Refuses what a GPU cannot do. Every card has at
/// least the default of shared memory.
compile::Compilation gpu_compilation(const Program& program, const Plan& plan, Mapping mapping,
                                     Count shared_bytes = 48 << 10);

/// A program as a GPU runs it: written for one member, with its memory planned for all.
struct Kernel {
  explicit Kernel(compile::Compilation compiled);

  [[nodiscard]] const compile::Module& module() const { return lowered.module; }

  /// The members that it runs: those of the program, and as many more as fill the last block.
  Count members;
  Count blocks;
  compile::Lowered lowered;
  std::string llvm_ir;  // of a `GpuFunction` named "run"
};

/// A thread for each member if its registers can hold the work, and a block otherwise.
Mapping choose_mapping(const Program& program, const Plan& plan);

}  // namespace weft::device
