// Kernels that move numbers without changing them.

#include <algorithm>

#include "weft/graph/compile/emit/kernels.hpp"

namespace weft::compile {
namespace {

Extents one_vector(Lanes lanes) {
  Extents tile(1);
  tile[lanes.dim] = lanes.width;
  return tile;
}

Cursor moved(Cursor at, Dim dim, Index distance) {
  at[dim] = at[dim] + distance;
  return at;
}

/// With the elements in the lanes, pieces meet inside vectors, which are put together in registers.
void embed_within_vectors(const Emitter& emitter, const Task& task, const Cursor& at, Lanes lanes) {
  Builder& builder = emitter.builder;
  for (Count first = 0; first < task.extent[Dim::i]; first += lanes.width) {
    Reg result = builder.constant({task.out.scalar, lanes.width}, 0);
    for (std::size_t n = 0; n < task.in.size(); ++n) {
      const EmbedTask::Piece piece = task.as<EmbedTask>().pieces[n];
      const Lanes source{Dim::i, emitter.geometry.width(piece.width)};
      const Count end = std::min(piece.first + piece.width, first + lanes.width);
      for (Count element = std::max(piece.first, first); element < end;) {
        const Count lane = (element - piece.first) % source.width;
        const Count count = std::min(source.width - lane, end - element);
        const Reg vector = emitter.load(task.in[n], moved(at, Dim::i, element - piece.first - lane), source);
        result = builder.insert(result, element - first, vector, lane, count);
        element += count;
      }
    }
    emitter.store(task.out, moved(at, Dim::i, first), result);
  }
}

void embed_whole_vectors(const Emitter& emitter, const Task& task, const Cursor& at, Lanes lanes) {
  Count filled = 0;
  const auto append = [&](const View& source, Count width) {
    emitter.repeat(width, [&](Index n) {
      emitter.store(task.out, moved(at, Dim::i, n + filled), emitter.load(source, moved(at, Dim::i, n), lanes));
    });
    filled += width;
  };
  const View zero{.constant = 0, .scalar = task.out.scalar};
  for (std::size_t n = 0; n < task.in.size(); ++n) {
    const EmbedTask::Piece piece = task.as<EmbedTask>().pieces[n];
    append(zero, piece.first - filled);
    append(task.in[n], piece.width);
  }
  append(zero, task.extent[Dim::i] - filled);
}

/// For each pair of lanes `distance` apart, swaps the upper of `a` with the lower of `b`. This one step, at each
/// distance in turn, transposes a tile.
std::pair<Reg, Reg> butterfly(Reg a, Reg b, Count distance) {
  const Count width = a.type().lanes;
  std::vector<Count> lower;
  std::vector<Count> upper;
  for (Count lane = 0; lane < width; ++lane) {
    const Count source = (lane & distance) == 0 ? 0 : width;
    lower.push_back(source + (lane & ~distance));
    upper.push_back(source + (lane | distance));
  }
  return {a.builder->shuffle(a, b, lower), a.builder->shuffle(a, b, upper)};
}

}  // namespace

void emit_transpose(const Emitter& emitter, const Task& task) {
  Builder& builder = emitter.builder;
  const Lanes from = emitter.lanes_along(task.as<TransposeTask>().operand_lane, task.extent);
  const Lanes to = emitter.lanes_along(task.lane, task.extent);
  const Count side = std::max(from.width, to.width);
  Extents tile = one_vector(from);
  tile[to.dim] = to.width;

  emitter.share_tiles(task.extent, tile, to.dim, [&](const Cursor& corner, const Extents& size) {
    // The tile is made square; shuffles that feed no store are dropped later.
    std::vector<Reg> square;
    for (Count n = 0; n < side; ++n) {
      square.push_back(builder.take(emitter.load(task.in[0], moved(corner, to.dim, n % size[to.dim]), from), 0, side));
    }
    for (std::size_t distance = square.size() / 2; distance > 0; distance /= 2) {
      for (std::size_t n = 0; n < square.size(); ++n) {
        if ((n & distance) != 0) continue;
        std::tie(square[n], square[n + distance]) = butterfly(square[n], square[n + distance], Count(distance));
      }
    }
    for (Count n = 0; n < size[from.dim]; ++n) {
      emitter.store(task.out, moved(corner, from.dim, n), builder.take(square[std::size_t(n)], 0, to.width));
    }
  });
}

void emit_embedding(const Emitter& emitter, const Task& task) {
  const Lanes lanes = emitter.lanes_along(task.lane, task.extent);
  Extents others = padded(task.extent, lanes);
  others[Dim::i] = 1;
  const auto embed = task.lane == Dim::i ? embed_within_vectors : embed_whole_vectors;
  emitter.share_tiles(others, one_vector(lanes), task.lane,
                      [&](const Cursor& at, const Extents&) { embed(emitter, task, at, lanes); });
}

void emit_transfer(const Emitter& emitter, const Task& task, BufferId data) {
  Builder& builder = emitter.builder;
  const Lanes lanes = emitter.lanes_along(task.lane, task.extent);
  Extents one_row = task.extent;
  one_row[Dim::row] = 1;
  Extents tile = one_vector(lanes);
  tile[lanes.dim] *= lanes.dim == Dim::none ? 1 : 4;

  constexpr Count doubles_per_line = 8;
  const bool looks_ahead = task.is<InputTask>() && emitter.frame.upcoming_row && volume(one_row) >= doubles_per_line;
  Extents rows(1);
  rows[Dim::row] = task.extent[Dim::row];

  emitter.share_tiles(rows, Extents(1), Dim::row, [&](const Cursor& start, const Extents&) {
    const Index row = start[Dim::row];
    Index row_begins = emitter.frame.data_row(row) * volume(one_row);
    if (task.is<OutputTask>() && emitter.geometry.ensemble > 1) {
      row_begins = row_begins * emitter.geometry.ensemble + Index(builder.argument(Argument::member)) * volume(one_row);
    }
    const Index upcoming = looks_ahead ? emitter.frame.upcoming_row(row) * volume(one_row) : 0;
    // The caller's memory has no padding, so the last vector of a row is cut to size.
    const auto move_tile = [&](const Cursor& corner, const Extents& size) {
      for (const Extents& offset : vectors_of(size, lanes)) {
        const Cursor at = corner + offset;
        const Count count = std::min(lanes.width, size[lanes.dim] - offset[lanes.dim]);
        const Index element = (at[Dim::member] * one_row[Dim::i] + at[Dim::i]) * one_row[Dim::j] + at[Dim::j];
        const Index index = row_begins + element;
        if (task.is<InputTask>()) {
          for (Count lane = 0; looks_ahead && lane < count; lane += doubles_per_line)
            builder.prefetch(data, upcoming + element + lane);
          const Reg zeros = builder.constant({Scalar::f64, lanes.width}, 0);
          emitter.store(task.out, at, builder.insert(zeros, 0, builder.load(data, index, count), 0, count));
        } else {
          builder.store(data, index,
                        builder.take(builder.convert(emitter.load(task.in[0], at, lanes), Scalar::f64), 0, count));
        }
      }
    };
    const auto move_row = [&] { emitter.for_each_tile(start, one_row, tile, lanes.dim, move_tile); };
    if (task.is<OutputTask>() && emitter.frame.exists) return builder.when(emitter.frame.exists(row), move_row);
    move_row();
  });
}

}  // namespace weft::compile
