#include "weft/graph/compile/emit/arena.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <utility>

#include <fmt/core.h>

#include "weft/graph/ir/error.hpp"
#include "weft/graph/ir/limits.hpp"

namespace weft::compile {
namespace {

/// The statements during which a temporary must keep its contents.
struct Life {
  std::size_t first;
  std::size_t last;
  BufferId buffer;
};

/// A life that enters or leaves a loop lasts for all of that loop. One within a loop starts afresh each time round.
std::vector<Life> find_lives(const Module& module, const Function& function) {
  struct Use {
    std::size_t position;
    std::vector<std::size_t> loops;  // where each enclosing loop begins, outermost first
  };
  std::map<BufferId, std::pair<Use, Use>> uses;
  std::map<std::size_t, std::size_t> loop_end;
  std::vector<std::size_t> loops;
  for (std::size_t position = 0; position < function.body.size(); ++position) {
    const Statement& statement = function.body[position];
    if (statement.opcode == Opcode::loop) loops.push_back(position);
    if (statement.opcode == Opcode::end) {
      loop_end[loops.back()] = position;
      loops.pop_back();
    }
    const bool accesses = statement.opcode == Opcode::load || statement.opcode == Opcode::store;
    if (!accesses || module.buffers[statement.buffer].memory != Memory::temporary) continue;
    const Use use{position, loops};
    uses.try_emplace(statement.buffer, use, use).first->second.second = use;
  }

  std::vector<Life> lives;
  for (const auto& [buffer, ends] : uses) {
    const auto& [first, last] = ends;
    const auto [left, entered] = std::ranges::mismatch(first.loops, last.loops);
    lives.push_back({left == first.loops.end() ? first.position : *left,
                     entered == last.loops.end() ? last.position : loop_end[*entered], buffer});
  }
  std::ranges::stable_sort(lives, {}, &Life::first);
  return lives;
}

Count bytes_for(const Buffer& buffer) {
  return round_up(buffer.size * buffer.copies * bytes_of(buffer.scalar), arena_alignment);
}

}  // namespace

void remove_dead_code(Module& module) {
  for (Function& function : module.functions) {
    std::vector<bool> used(function.body.size());
    std::vector<bool> read_later(module.buffers.size());
    for (std::size_t position = function.body.size(); position-- > 0;) {
      Statement& statement = function.body[position];
      bool live = used[position];
      switch (statement.opcode) {
        case Opcode::store:
          live = read_later[statement.buffer] || module.buffers[statement.buffer].memory != Memory::temporary;
          break;
        case Opcode::load: read_later[statement.buffer] = read_later[statement.buffer] || live; break;
        case Opcode::prefetch:
        case Opcode::set:
        case Opcode::end:
        case Opcode::call_host: live = true; break;
        default: break;
      }
      if (!live) statement = {};
      for (const RegId operand : statement.operands) {
        if (operand != no_reg) used[static_cast<std::size_t>(operand)] = true;
      }
    }
  }
}

Count plan_space(Module& module, Space space, bool reuse) {
  Count end = 0;
  const auto allocate = [&](const Buffer& buffer) {
    end += bytes_for(buffer);
    if (std::cmp_greater(end, limits::arena_bytes)) {
      throw Error(fmt::format("this run needs more than {} GiB of working memory", limits::arena_bytes >> 30), {},
                  "use a smaller batch, or a shorter window or segment");
    }
    return end - bytes_for(buffer);
  };
  for (Buffer& buffer : module.buffers) {
    if (buffer.memory == Memory::persistent && buffer.space == space) buffer.location = allocate(buffer);
  }
  if (space == Space::arena) module.temporaries_begin = end;

  for (const Function& function : module.functions) {
    std::map<Count, std::vector<Count>> vacant;  // locations, by size
    using Tenant = std::pair<std::size_t, BufferId>;
    std::priority_queue<Tenant, std::vector<Tenant>, std::greater<>> tenants;
    for (const auto& [first, last, id] : find_lives(module, function)) {
      if (module.buffers[id].space != space) continue;
      for (; reuse && !tenants.empty() && tenants.top().first < first; tenants.pop()) {
        const Buffer& leaving = module.buffers[tenants.top().second];
        vacant[bytes_for(leaving)].push_back(leaving.location);
      }
      Buffer& buffer = module.buffers[id];
      std::vector<Count>& places = vacant[bytes_for(buffer)];
      if (places.empty()) places.push_back(allocate(buffer));
      buffer.location = places.back();
      places.pop_back();
      tenants.emplace(last, id);
    }
  }
  return end;
}

void plan_arena(Module& module, bool reuse) {
  // A vector loaded from a slice may reach past its buffer. Those lanes are never used, but they must be readable.
  constexpr Count widest_load = 512;
  module.arena_bytes = plan_space(module, Space::arena, reuse) + widest_load;
}

}  // namespace weft::compile
