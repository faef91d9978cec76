#include "weft/graph/compile/plan/guards.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "weft/graph/compile/emit/arena.hpp"

namespace weft::compile {
namespace {

constexpr Count guard_bytes = 2 * arena_alignment;
constexpr std::byte pattern{0xa5};

}  // namespace

std::vector<Count> plan_guarded_arena(Module& module, bool reuse) {
  constexpr Count unplaced = -1;
  const auto bytes = [](const Buffer& buffer) {
    return round_up(buffer.size * bytes_of(buffer.scalar), arena_alignment);
  };
  Module wider = module;
  for (Buffer& buffer : wider.buffers)
    buffer = {buffer.scalar, buffer.memory, (bytes(buffer) + guard_bytes) / bytes_of(buffer.scalar), unplaced};
  plan_arena(wider, reuse);

  std::set<Count> guards{0};
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    if (wider.buffers[id].location == unplaced) continue;
    module.buffers[id].location = guard_bytes + wider.buffers[id].location;
    guards.insert(module.buffers[id].location + bytes(module.buffers[id]));
  }
  module.temporaries_begin = guard_bytes + wider.temporaries_begin;
  module.arena_bytes = guard_bytes + wider.arena_bytes;
  return {guards.begin(), guards.end()};
}

void set_guards(std::span<std::byte> arena, std::span<const Count> guards) {
  for (const Count first : guards) std::fill_n(arena.begin() + first, guard_bytes, pattern);
}

void check_guards(std::span<const std::byte> arena, std::span<const Count> guards) {
  for (const Count first : guards) {
    if (std::count(arena.begin() + first, arena.begin() + first + guard_bytes, pattern) != guard_bytes)
      throw std::logic_error("generated code has written outside its buffers");
  }
}

}  // namespace weft::compile
