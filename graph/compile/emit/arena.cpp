#include "weft/graph/compile/emit/arena.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/limits.hpp"

namespace weft::compile {
namespace {

constexpr Count guard_bytes = 2 * arena_alignment;
constexpr std::byte guard_pattern{0xa5};

/// Places the buffers of one space, and returns the bytes that they take.
Count plan_space(Module& module, Space space, const Target& target) {
  Count end = 0;
  const auto add_guard = [&] {
    if (target.guards_buffers && space == Space::arena) module.guards.push_back(std::exchange(end, end + guard_bytes));
  };
  const auto allocate = [&](const Buffer& buffer) {
    const Count location = std::exchange(end, end + bytes_for(buffer));
    if (std::cmp_greater(end, limits::arena_bytes)) {
      throw Error(fmt::format("this run needs more than {} GiB of working memory", limits::arena_bytes >> 30), {},
                  "use a smaller batch, or a shorter window or segment");
    }
    add_guard();
    return location;
  };
  add_guard();
  for (Buffer& buffer : module.buffers) {
    if (buffer.memory == Memory::persistent && buffer.space == space) buffer.location = allocate(buffer);
  }
  if (space == Space::arena) module.temporaries_begin = end;

  for (const Function& function : module.functions) {
    std::map<Count, std::vector<Count>> free_locations;  // by size
    std::set<std::pair<std::size_t, BufferId>> active;   // by the end of the live range
    for (const auto& [first, last, id] : live_ranges(module, function)) {
      Buffer& buffer = module.buffers[id];
      if (buffer.space != space) continue;
      while (target.reuses_buffers && !active.empty() && active.begin()->first < first) {
        const Buffer& expired = module.buffers[active.begin()->second];
        free_locations[bytes_for(expired)].push_back(expired.location);
        active.erase(active.begin());
      }
      std::vector<Count>& locations = free_locations[bytes_for(buffer)];
      if (locations.empty()) locations.push_back(allocate(buffer));
      buffer.location = locations.back();
      locations.pop_back();
      active.emplace(last, id);
    }
  }
  return end;
}

/// Moves the largest buffers out of shared memory until the rest fit, and returns the bytes that those take.
Count fit_shared_memory(Module& module, const Target& target) {
  const auto shared_size = [](const Buffer& buffer) { return buffer.space == Space::shared ? buffer.size : 0; };
  while (true) {
    if (const Count bytes = plan_space(module, Space::shared, target); bytes <= target.shared_bytes) return bytes;
    const Count largest = shared_size(std::ranges::max(module.buffers, {}, shared_size));
    for (Buffer& buffer : module.buffers) {
      if (shared_size(buffer) < largest) continue;
      buffer.space = module.mapping == Mapping::thread ? Space::registers : Space::arena;
      buffer.copies = 1;
    }
  }
}

}  // namespace

void remove_dead_code(Module& module) {
  for (Function& function : module.functions) {
    std::vector<bool> used(function.body.size());
    std::vector<bool> read_later(module.buffers.size());
    for (std::size_t position = function.body.size(); position-- > 0;) {
      throw_if_cancelled();
      Statement& statement = function.body[position];
      bool live = used[position] || !statement.defines_register();
      if (statement.opcode == Opcode::store && module.buffers[statement.buffer].memory == Memory::temporary) {
        live = read_later[statement.buffer];
      }
      if (live && statement.opcode == Opcode::load) read_later[statement.buffer] = true;
      if (!live) statement = {};
      for (const RegId operand : statement.operands) {
        if (operand != no_reg) used[static_cast<std::size_t>(operand)] = true;
      }
    }
  }
}

/// A range that enters or leaves a loop lasts for all of that loop. One within a loop starts afresh each time round.
std::vector<LiveRange> live_ranges(const Module& module, const Function& function) {
  struct Use {
    std::size_t position;
    std::vector<std::size_t> loops;  // where each enclosing loop begins, outermost first
  };
  std::map<BufferId, std::pair<Use, Use>> uses;
  std::map<std::size_t, std::size_t> loop_end;
  std::vector<std::size_t> loops;
  for (std::size_t position = 0; position < function.body.size(); ++position) {
    throw_if_cancelled();
    const Statement& statement = function.body[position];
    if (statement.opcode == Opcode::loop) loops.push_back(position);
    if (statement.opcode == Opcode::end) {
      loop_end[loops.back()] = position;
      loops.pop_back();
    }
    if (!statement.is_load_or_store() || module.buffers[statement.buffer].memory != Memory::temporary) continue;
    const Use use{position, loops};
    uses.try_emplace(statement.buffer, use, use).first->second.second = use;
  }

  std::vector<LiveRange> ranges;
  for (const auto& [buffer, ends] : uses) {
    const auto& [first, last] = ends;
    const auto [left, entered] = std::ranges::mismatch(first.loops, last.loops);
    ranges.push_back({left == first.loops.end() ? first.position : *left,
                      entered == last.loops.end() ? last.position : loop_end[*entered], buffer});
  }
  std::ranges::stable_sort(ranges, {}, &LiveRange::first);
  return ranges;
}

Count bytes_for(const Buffer& buffer) {
  return round_up(buffer.size * buffer.copies * bytes_of(buffer.scalar), arena_alignment);
}

void plan_memory(Module& module, const Target& target) {
  if (module.mapping != Mapping::cpu) {
    module.state_bytes = plan_space(module, Space::state, target);
    module.shared_bytes = fit_shared_memory(module, target);
  }
  // A vector loaded from a slice may reach past its buffer. Those lanes are never used, but they must be readable.
  constexpr Count widest_load = 512;
  module.arena_bytes = plan_space(module, Space::arena, target) + widest_load;
}

void set_guards(std::span<std::byte> arena, const Module& module) {
  for (const Count first : module.guards) std::fill_n(arena.begin() + first, guard_bytes, guard_pattern);
}

void check_guards(std::span<const std::byte> arena, const Module& module) {
  for (const Count first : module.guards) {
    if (std::count(arena.begin() + first, arena.begin() + first + guard_bytes, guard_pattern) != guard_bytes)
      throw InternalError("generated code has written outside its buffers");
  }
}

}  // namespace weft::compile
