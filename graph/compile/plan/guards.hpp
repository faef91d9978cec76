#pragma once

#include <span>

#include "weft/graph/compile/emit/loops.hpp"

// For tests. No sanitizer can see into generated code, so this is how a write outside a buffer is found.
namespace weft::compile {

/// `plan_arena`, with a zone before and after each buffer. Returns where the zones begin.
std::vector<Count> plan_guarded_arena(Module& module, bool reuse);
void set_guards(std::span<std::byte> arena, std::span<const Count> guards);
/// Throws if any has been written to since.
void check_guards(std::span<const std::byte> arena, std::span<const Count> guards);

}  // namespace weft::compile
