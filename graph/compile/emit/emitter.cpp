#include "weft/graph/compile/emit/emitter.hpp"

#include <algorithm>
#include <ranges>

namespace weft::compile {
namespace {

std::vector<Dim> loop_order(Dim inner) {
  std::vector<Dim> order(all_dims.begin(), all_dims.end());
  std::ranges::stable_partition(order, [&](Dim dim) { return dim != inner; });
  return order;
}

}  // namespace

Cursor Emitter::origin() const {
  Cursor at;
  at[Dim::time] = frame.step;
  return at;
}

Index Emitter::address(const View& view, const Cursor& at) const {
  const Tensor& tensor = graph.tensors[view.tensor];
  Index index = view.offset;
  if (tensor.keeps_steps) index = index + (at[Dim::time] + (tensor.steps_before + view.shift)) * tensor.size;
  for (const Dim dim : all_dims) index = index + at[dim] * view.stride[dim];
  return index;
}

Reg Emitter::load(const View& view, const Cursor& at, Lanes lanes) const {
  if (view.constant) return builder.constant({view.scalar, lanes.width}, *view.constant);
  const Count distinct = view.stride[lanes.dim] == 0 ? 1 : lanes.width;
  return builder.take(builder.load(view.tensor, address(view, at), distinct), 0, lanes.width);
}

void Emitter::store(const View& view, const Cursor& at, Reg value) const {
  builder.store(view.tensor, address(view, at), builder.convert(value, view.scalar));
}

void Emitter::walk_tiles(const Cursor& first, const Extents& extent, const Extents& tile, Dim inner, Dim shared,
                         const TileBody& body) const {
  const std::vector<Dim> order = loop_order(inner);
  const std::function<void(std::size_t, Cursor, Extents)> nest = [&](std::size_t level, Cursor at, Extents size) {
    if (level == order.size()) return body(at, size);
    const Dim dim = order[level];
    const auto enter = [&](Index offset, Count length) {
      at[dim] = first[dim] + offset;
      size[dim] = length;
      nest(level + 1, at, size);
    };
    const Count whole = extent[dim] / tile[dim];
    Index begin = 0;
    // The last window of a record may be short.
    Index end = dim == Dim::time && whole > 1 ? frame.steps : whole;
    if (dim == shared) {
      const Index thread = builder.argument(Argument::thread);
      begin = builder.reg(thread * whole) / builder.argument(Argument::threads);
      end = builder.reg((thread + 1) * whole) / builder.argument(Argument::threads);
    }
    repeat(end - begin, [&](Index n) { enter((begin + n) * tile[dim], tile[dim]); });
    if (const Count rest = extent[dim] % tile[dim]; rest != 0) {
      const auto enter_rest = [&] { enter(whole * tile[dim], rest); };
      dim == shared ? alone(enter_rest) : enter_rest();
    }
  };
  nest(0, first, Extents(1));
}

void Emitter::for_each_tile(const Cursor& first, const Extents& extent, const Extents& tile, Dim inner,
                            const TileBody& body) const {
  walk_tiles(first, extent, tile, inner, Dim::none, body);
}

// No one dimension has enough tiles for a block, so all tiles of one size are numbered through. Neighbouring threads
// get neighbours along `inner`, which are neighbours in memory.
void Emitter::spread_tiles(const Extents& extent, const Extents& tile, Dim inner, const TileBody& body) const {
  struct Part {
    Cursor first;
    Extents size{1};
    Extents tiles{1};
  };
  std::vector<Part> parts{{origin()}};
  for (const Dim dim : all_dims) {
    const Count whole = extent[dim] / tile[dim];
    std::vector<Part> finer;
    for (const Part& part : parts) {
      const auto add = [&](Count offset, Count size, Count tiles) {
        if (size == 0 || tiles == 0) return;
        Part& piece = finer.emplace_back(part);
        piece.first[dim] = part.first[dim] + offset;
        piece.size[dim] = size;
        piece.tiles[dim] = tiles;
      };
      add(0, tile[dim], whole);
      add(whole * tile[dim], extent[dim] % tile[dim], 1);
    }
    parts = std::move(finer);
  }

  const std::vector<Dim> order = loop_order(inner);
  for (const Part& part : parts) {
    spread(volume(part.tiles), [&](Index number) {
      Cursor at = part.first;
      for (const Dim dim : order | std::views::reverse) {
        if (part.tiles[dim] == 1) continue;
        const Index outer = builder.reg(number) / builder.reg(part.tiles[dim]);
        at[dim] = at[dim] + (number - outer * part.tiles[dim]) * tile[dim];
        number = outer;
      }
      body(at, part.size);
    });
  }
}

// Each result is computed whole by one thread, so its bits do not depend on how many there are.
void Emitter::share_tiles(const Extents& extent, const Extents& tile, Dim inner, const TileBody& body) const {
  if (geometry.mapping == Mapping::block) return spread_tiles(extent, tile, inner, body);
  const Dim longest = std::ranges::max(all_dims, {}, [&](Dim dim) { return extent[dim] / tile[dim]; });
  walk_tiles(origin(), extent, tile, inner, in_team ? longest : Dim::none, body);
}

void Emitter::alone(const std::function<void()>& body) const {
  if (!in_team) return body();
  builder.when(builder.argument(Argument::thread) < builder.reg(1), body);
}

void Emitter::repeat(Index count, const std::function<void(Index)>& body) const {
  if (geometry.mapping != Mapping::thread || !count.is_constant()) return builder.loop(count, body);
  for (Count n = 0; n < count.constant; ++n) body(n);
}

// Even one turn is a loop, which keeps the planner from giving a result the place of an operand that other threads have
// yet to read.
void Emitter::spread(Count count, const std::function<void(Index)>& body) const {
  if (geometry.mapping != Mapping::block) return repeat(count, body);
  const Count threads = geometry.block_threads;
  const Reg thread = builder.argument(Argument::thread);
  builder.loop((builder.reg(count + threads - 1) - thread) / builder.reg(threads),
               [&](Index turn) { body(turn * threads + thread); });
}

std::vector<Extents> vectors_of(const Extents& size, Lanes lanes) {
  std::vector<Extents> corners{Extents(0)};
  for (const Dim dim : loop_order(lanes.dim)) {
    std::vector<Extents> finer;
    for (Extents corner : corners) {
      for (; corner[dim] < size[dim]; corner[dim] += dim == lanes.dim ? lanes.width : 1) finer.push_back(corner);
    }
    corners = std::move(finer);
  }
  return corners;
}

Cursor operator+(Cursor at, const Extents& offset) {
  for (const Dim dim : all_dims) at[dim] = at[dim] + offset[dim];
  return at;
}

Extents padded(Extents extent, Lanes lanes) {
  extent[lanes.dim] = round_up(extent[lanes.dim], lanes.width);
  return extent;
}

}  // namespace weft::compile
