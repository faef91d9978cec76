#pragma once

#include <span>

#include "weft/graph/compile/emit/loops.hpp"

namespace weft::compile {

inline constexpr Count arena_alignment = 64;

/// Drops stores that nothing reads, and statements that nothing uses.
void remove_dead_code(Module& module);

/// The statements of a function during which a temporary must keep its contents.
struct LiveRange {
  std::size_t first;
  std::size_t last;
  BufferId buffer;
};
/// In the order in which they begin.
std::vector<LiveRange> live_ranges(const Module& module, const Function& function);

/// The room that a buffer takes, with all its copies.
Count bytes_for(const Buffer& buffer);

/// Gives each buffer its place. Temporaries whose live ranges do not overlap share memory.
void plan_memory(Module& module, const Target& target);

/// For tests. No sanitizer can see into generated code, so guard zones are how a write outside a buffer is found.
void set_guards(std::span<std::byte> arena, const Module& module);
/// Throws if any has been written to since.
void check_guards(std::span<const std::byte> arena, const Module& module);

}  // namespace weft::compile
