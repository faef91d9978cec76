#include "weft/graph/compile/kernels.hpp"
#include "weft/graph/compile/math.hpp"

namespace weft::compile {

void emit_maps(const Emitter& emitter, std::span<const TaskId> maps, const Cursor& first, const Extents& extent) {
  if (maps.empty()) return;
  const std::vector<Task>& tasks = emitter.graph.tasks;
  const Lanes lanes = emitter.lanes_along(tasks[maps[0]].lane, tasks[maps[0]].extent);
  const Extents whole = padded(extent, lanes);
  Count cost = 0;
  for (const TaskId id : maps) cost += instruction_cost(tasks[id].instruction);

  Extents tile = whole;
  if (volume(whole) / lanes.width * cost > Emitter::unroll_budget) {
    // A few vectors at a time, in a number that leaves no remainder to compile.
    Count vectors = std::clamp<Count>(Emitter::unroll_budget / 4 / cost, 1, 4);
    while (whole[lanes.dim] % (vectors * lanes.width) != 0) --vectors;
    tile = Extents(1);
    tile[lanes.dim] = vectors * lanes.width;
  }

  emitter.for_each_tile(first, whole, tile, lanes.dim, [&](const Cursor& corner, const Extents& size) {
    for (const Extents& offset : vectors_of(size, lanes)) {
      const Cursor at = corner + offset;
      for (const TaskId id : maps) {
        std::vector<Reg> operands;
        for (const View& view : tasks[id].in) operands.push_back(emitter.load(view, at, lanes));
        emitter.store(tasks[id].out, at, emit_instruction(tasks[id].instruction, operands));
      }
    }
  });
}

}  // namespace weft::compile
