#pragma once

#include <functional>
#include <span>

#include "weft/graph/compile/emit/builder.hpp"
#include "weft/graph/compile/plan/schedule.hpp"

namespace weft::compile {

/// A position in a loop nest.
using Cursor = PerDim<Index>;

/// The lanes of a vector run along `dim`.
struct Lanes {
  Dim dim = Dim::none;
  Count width = 1;
};

/// Where the loops around a kernel have got to.
struct Frame {
  Index step;       // within the window
  Index steps = 1;  // in the window
  Index elapsed;    // steps of the record before the window
  /// For a row of the block at the current step: its row in the data, and whether it exists (empty if all do).
  std::function<Index(Index row)> data_row;
  std::function<Reg(Index row)> exists;
  /// A row of the data that will be wanted soon after that one; empty if it is not worth asking ahead.
  std::function<Index(Index row)> upcoming_row;
};

/// What all kernels are written with: access to tensors, and loops over tiles.
struct Emitter {
  /// Statements worth spending to unroll one loop nest. Compile time grows with it.
  static constexpr Count unroll_budget = 256;
  /// A few tensors of this size fit in the second-level cache together.
  static constexpr Count cached_elements = 32'768;

  [[nodiscard]] Lanes lanes_along(Dim dim, const Extents& extent) const { return {dim, geometry.width(extent[dim])}; }
  [[nodiscard]] Cursor origin() const;

  [[nodiscard]] Index address(const View& view, const Cursor& at) const;
  [[nodiscard]] Reg load(const View& view, const Cursor& at, Lanes lanes = {}) const;
  void store(const View& view, const Cursor& at, Reg value) const;

  /// Covers `extent` from `first` on with tiles. Whole tiles share a loop, and what is left at an edge gets its own
  /// copy of the body, so `size` is always known when compiling. Dimension `inner` changes fastest.
  using TileBody = std::function<void(const Cursor& corner, const Extents& size)>;
  void for_each_tile(const Cursor& first, const Extents& extent, const Extents& tile, Dim inner,
                     const TileBody& body) const;
  /// The same for all the tiles of a kernel. In a team, each thread takes its share of them.
  void share_tiles(const Extents& extent, const Extents& tile, Dim inner, const TileBody& body) const;
  /// Work for one thread of a team.
  void alone(const std::function<void()>& body) const;
  /// A loop within a kernel. A GPU's thread gets it unrolled, since registers cannot be indexed.
  void repeat(Index count, const std::function<void(Index)>& body) const;
  /// The same for turns that do not depend on each other, which the threads of a GPU's block take in rotation.
  void spread(Count count, const std::function<void(Index)>& body) const;

  Builder& builder;
  const TaskGraph& graph;
  const Geometry& geometry;
  Frame frame;
  bool in_team = false;

 private:
  void walk_tiles(const Cursor& first, const Extents& extent, const Extents& tile, Dim inner, Dim shared,
                  const TileBody& body) const;
  void spread_tiles(const Extents& extent, const Extents& tile, Dim inner, const TileBody& body) const;
};

/// The corners of the vectors that cover a tile, as offsets from its own.
std::vector<Extents> vectors_of(const Extents& size, Lanes lanes);
Cursor operator+(Cursor at, const Extents& offset);
/// `extent` with its lane dimension rounded up to whole vectors.
Extents padded(Extents extent, Lanes lanes);

}  // namespace weft::compile
