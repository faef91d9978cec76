#pragma once

#include "weft/graph/runtime/executor.hpp"

namespace weft {

/// The reference executor: one element at a time, with no padding, fusion or reuse of memory.
std::unique_ptr<Executor> make_interpreter(const Program& program, const Plan& plan);

}  // namespace weft
