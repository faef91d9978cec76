#include "weft/graph/compile/emitter.hpp"

#include <algorithm>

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
  if (tensor.timed) index = index + (at[Dim::time] + (tensor.lead + view.shift)) * tensor.size;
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
    builder.loop(end - begin, [&](Index n) { enter((begin + n) * tile[dim], tile[dim]); });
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

// Each result is computed whole by one thread, so its bits do not depend on how many there are.
void Emitter::share_tiles(const Extents& extent, const Extents& tile, Dim inner, const TileBody& body) const {
  const Dim longest = std::ranges::max(all_dims, {}, [&](Dim dim) { return extent[dim] / tile[dim]; });
  walk_tiles(origin(), extent, tile, inner, in_team ? longest : Dim::none, body);
}

void Emitter::alone(const std::function<void()>& body) const {
  if (!in_team) return body();
  builder.when(builder.argument(Argument::thread) < builder.reg(1), body);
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
