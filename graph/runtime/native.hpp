#pragma once

#include "weft/graph/compile/print/c_source.hpp"
#include "weft/graph/runtime/executor.hpp"

namespace weft::compile {

Target target_for(const ExecutorOptions& options);

/// Compiles the program to machine code for this processor.
std::unique_ptr<Executor> make_native(const Program& program, const Plan& plan, const ExecutorOptions& options);

/// The program compiled for streaming, as `CSource` takes it.
Image make_image(const Program& program, const ExecutorOptions& options);

}  // namespace weft::compile
