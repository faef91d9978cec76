#pragma once

#include "weft/graph/compile/plan/target.hpp"
#include "weft/graph/runtime/executor.hpp"

namespace weft::compile {

Target target_for(const ExecutorOptions& options);

/// Compiles the program to machine code for this processor.
std::unique_ptr<Executor> make_native(const Program& program, const Plan& plan, const ExecutorOptions& options);

/// A streaming program in the loop language, with its arena as it is before the first step.
struct Image {
  Module module;
  std::vector<std::byte> arena;
};
Image make_image(const Program& program, const ExecutorOptions& options);

}  // namespace weft::compile
