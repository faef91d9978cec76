#pragma once

#include "weft/graph/runtime/executor.hpp"

namespace weft {

/// The passes of the compiler, in the order in which they run.
std::vector<std::string> pass_names();

/// What `pass` makes of the program, as text. The passes up to it are verified, and nothing is run. `Backend::cuda`
/// gives the code for a GPU, and needs none; any other backend gives the code for the CPU.
std::string dump_pass(const Program& program, const Plan& plan, const std::string& pass,
                      const ExecutorOptions& options = {});

}  // namespace weft
