#include <algorithm>

#include "weft/graph/compile/emit/kernels.hpp"
#include "weft/graph/compile/emit/math.hpp"

namespace weft::compile {
namespace {

struct Maps {
  Maps(const Emitter& into, std::span<const TaskId> tasks, const Extents& part)
      : emitter(into),
        maps(tasks),
        lanes(emitter.lanes_along(task(maps[0]).lane, task(maps[0]).extent)),
        extent(padded(part, lanes)),
        tile(extent) {
    Count cost = instruction_cost(task(maps[0]).as<MapTask>().instruction);
    for (const TaskId id : maps.subspan(1)) cost += instruction_cost(task(id).as<MapTask>().instruction);
    // Unrolled after a product, they take its results in registers. That is worth more code if those would not stay in
    // cache.
    const Count budget = Emitter::unroll_budget * (volume(task(maps[0]).extent) < Emitter::cached_elements ? 1 : 3);
    // LLVM's scheduling takes a time that grows with the square of the loads and stores in one stretch of code.
    constexpr Count most_vectors = 48;
    if (volume(extent) / lanes.width <= std::min(most_vectors, budget / cost)) return;
    // A few vectors at a time, in a number that leaves no remainder to compile.
    Count vectors = std::clamp<Count>(Emitter::unroll_budget / 4 / cost, 1, 4);
    while (extent[lanes.dim] % (vectors * lanes.width) != 0) --vectors;
    tile = Extents(1);
    tile[lanes.dim] = vectors * lanes.width;
  }

  void operator()(const Cursor& corner, const Extents& size) const {
    for (const Extents& offset : vectors_of(size, lanes)) {
      const Cursor at = corner + offset;
      for (const TaskId id : maps) {
        std::vector<Reg> operands;
        for (const View& view : task(id).in) operands.push_back(emitter.load(view, at, lanes));
        emitter.store(task(id).out, at, emit_instruction(task(id).as<MapTask>().instruction, operands));
      }
    }
  }

  [[nodiscard]] const Task& task(TaskId id) const { return emitter.graph.tasks[id]; }

  const Emitter& emitter;
  std::span<const TaskId> maps;
  Lanes lanes;
  Extents extent;
  Extents tile;
};

}  // namespace

void emit_maps(const Emitter& emitter, std::span<const TaskId> maps) {
  const Maps body(emitter, maps, emitter.graph.tasks[maps[0]].extent);
  const bool is_spread = emitter.geometry.mapping == Mapping::block;
  emitter.share_tiles(body.extent, is_spread ? Extents(1) : body.tile, body.lanes.dim, body);
}

void emit_maps(const Emitter& emitter, std::span<const TaskId> maps, const Cursor& first, const Extents& extent) {
  if (maps.empty()) return;
  const Maps body(emitter, maps, extent);
  emitter.for_each_tile(first, body.extent, body.tile, body.lanes.dim, body);
}

}  // namespace weft::compile
