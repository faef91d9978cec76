#pragma once

#include "weft/graph/compile/loops.hpp"

namespace weft::compile {

inline constexpr Count arena_alignment = 64;

/// Drops stores that nothing reads, and statements that nothing uses.
void remove_dead_code(Module& module);

/// Gives each buffer its place in the arena. With `reuse`, temporaries whose lives do not overlap share memory.
void plan_arena(Module& module, bool reuse);

}  // namespace weft::compile
