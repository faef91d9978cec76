#pragma once

#include "weft/graph/compile/emit/loops.hpp"

namespace weft::compile {

inline constexpr Count arena_alignment = 64;

/// Drops stores that nothing reads, and statements that nothing uses.
void remove_dead_code(Module& module);

/// Gives each buffer of `space` its place, and returns the bytes that they take. With `reuse`, temporaries whose lives
/// do not overlap share memory.
Count plan_space(Module& module, Space space, bool reuse);
/// The same for the arena, whose size it notes in the module.
void plan_arena(Module& module, bool reuse);

}  // namespace weft::compile
