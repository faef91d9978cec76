#pragma once

#include "weft/graph/compile/target.hpp"
#include "weft/graph/executor.hpp"

namespace weft::compile {

/// Compiles the program to machine code for this processor.
Target target_for(const ExecutorOptions& options);

std::unique_ptr<Executor> make_native(const Program& program, const Plan& plan, const ExecutorOptions& options);

}  // namespace weft::compile
