#include "weft/graph/compile/plan/layout.hpp"

#include <algorithm>
#include <bit>

#include "weft/graph/ir/walk.hpp"

namespace weft::compile {
namespace {

Count count_of(std::size_t size) { return static_cast<Count>(size); }

/// Whether the rows of a batch must all be present at once, rather than a block after another.
bool needs_whole_batch(const Values& nodes, const Plan& plan) {
  Values row_sums;
  for (const Value& node : nodes) {
    const Kind kind = node.op()->kind;
    if (kind == Kind::plant || (kind == Kind::delay && plan.carries_state())) return true;
    if (kind == Kind::reduction && node.operands()[0].varies_over(Axes::row) && !node.varies_over(Axes::row)) {
      row_sums.push_back(node);
    }
  }
  const std::vector<bool> after_sum = downstream(nodes[0].graph(), row_sums);
  return std::ranges::any_of(nodes, [&](const Value& v) { return after_sum[v.id()] && v.varies_over(Axes::data); });
}

/// Small blocks keep activations in cache. Each block also passes over every gradient, so many weights want more rows.
Count block_rows(const Values& nodes, Count batch, Count lanes) {
  constexpr Count weights_in_cache = 16'384;
  Count weights = 0;
  for (const Value& node : nodes) weights += node.op()->kind == Kind::variable ? count_of(node.width()) : 0;
  const Count most = weights > 3 * weights_in_cache ? 256 : 96;
  if (batch <= most) return batch;
  const auto cost = [&](Count rows) { return ceil_div(batch, rows) * (rows + lanes / 2); };
  Count best = most;
  for (Count rows = most; rows >= most / 2; rows -= lanes) best = cost(rows) < cost(best) ? rows : best;
  return best;
}

Count work_per_element(const Value& node) {
  constexpr Count per_move = 2;
  if (node.op()->kind == Kind::elementwise) return instruction_cost(node.op()->instruction);
  if (node.op()->kind != Kind::product) return per_move;
  const Values factors = node.operands();
  return count_of(std::max(factors[0].width(), factors[1].width()) / node.width());
}

/// Compares the vector operations of a block, with rows in the lanes and with each value's elements there.
bool rows_fill_lanes_better(const Values& nodes, const Geometry& geometry) {
  Count by_rows = 0;
  Count by_elements = 0;
  for (const Value& node : nodes) {
    if (!node.varies_over(Axes::row)) continue;
    const Count width = count_of(node.width());
    const Count row_vectors = geometry.vectors(geometry.rows);
    // Data arrives with its elements in the lanes, and a weight's gradient wants one of its factors that way.
    if (node.op()->kind == Kind::input && width > 1) by_rows += per_transposed_vector * width * row_vectors;
    if (node.shape().is_matrix) {
      by_rows +=
          per_transposed_vector * (count_of(std::min(node.shape().rows, node.shape().columns)) - 1) * row_vectors;
      continue;
    }
    const Count work = work_per_element(node);
    by_rows += work * width * row_vectors;
    by_elements += work * (width == 1 ? row_vectors : geometry.vectors(width) * geometry.rows);
    if (node.op()->kind == Kind::product && node.op()->product == Product::vector_matrix) {
      by_elements += per_transposed_vector * geometry.vectors(width) * work / (geometry.window * geometry.blocks);
    }
  }
  // Measured on random models: where the counts are close, elements win.
  return geometry.rows > 1 && 13 * by_rows <= 10 * by_elements;
}

/// Enough threads for each to have a register tile of the largest value.
Count block_threads_for(const Values& nodes, const Geometry& geometry) {
  constexpr Count tile = 8;
  Count largest = 1;
  for (const Value& node : nodes) {
    // A matrix for each row is a term of a gradient, which is summed as it is made.
    const bool is_term = node.shape().is_matrix && node.varies_over(Axes::row);
    if (!is_term) largest = std::max(largest, volume(geometry.extents(node.type())));
  }
  return std::min(round_up(ceil_div(largest, tile), warp_threads), 8 * warp_threads);
}

}  // namespace

Count instruction_cost(Instruction instruction) {
  switch (instruction) {
    case Instruction::exp:
    case Instruction::log:
    case Instruction::sigmoid:
    case Instruction::tanh: return 20;
    case Instruction::sin:
    case Instruction::cos:
    case Instruction::atan:
    case Instruction::pow: return 40;
    default: return 1;
  }
}

Count volume(const Extents& extents) {
  Count product = 1;
  for (const Dim dim : all_dims) product *= extents[dim];
  return product;
}

Geometry Geometry::choose(const Program& program, const Plan& plan, const Target& target) {
  const Values nodes = evaluation_order(program.roots());
  const GraphOptions options = program.graph().options();
  const Count batch = count_of(plan.batch);

  Geometry geometry{.window = count_of(plan.window),
                    .members = count_of(options.members),
                    .lanes = std::max<Count>(1, target.vector_bytes / bytes_of(scalar_of(options.precision))),
                    .registers = target.registers,
                    .mapping = target.mapping,
                    .ensemble = target.ensemble};
  if (needs_whole_batch(nodes, plan)) {
    geometry.rows = batch;
  } else if (target.mapping != Mapping::thread) {  // whose registers hold a single row
    geometry.rows = block_rows(nodes, batch, geometry.lanes);
  }
  if (target.mapping == Mapping::block) geometry.block_threads = block_threads_for(nodes, geometry);
  geometry.blocks = ceil_div(batch, geometry.rows);
  geometry.masked = plan.ragged || batch % geometry.rows != 0;
  if (geometry.members > 1) {
    geometry.preferred = Dim::member;
  } else if (rows_fill_lanes_better(nodes, geometry)) {
    geometry.preferred = Dim::row;
  }
  return geometry;
}

Extents Geometry::extents(const Type& type) const {
  Extents result(1);
  if (overlap(type.axes, Axes::row)) result[Dim::row] = rows;
  if (overlap(type.axes, Axes::member)) result[Dim::member] = members;
  result[Dim::i] = count_of(type.shape.rows);
  result[Dim::j] = count_of(type.shape.columns);
  return result;
}

Dim Geometry::lane(const Type& type) const {
  const Extents extent = extents(type);
  if (extent[preferred] > 1) return preferred;
  const Count i = extent[Dim::i];
  const Count j = extent[Dim::j];
  // A matrix goes by columns, which suits W x, unless going by rows saves many vectors. With rows in the lanes only its
  // gradient cares, and that has to transpose the factor that runs along the lanes.
  const bool by_rows = preferred == Dim::row
                           ? vectors(j) * (i + per_transposed_vector) < vectors(i) * (j + per_transposed_vector)
                           : 4 * vectors(j) * i < 3 * vectors(i) * j;
  if (j > 1 && (i == 1 || by_rows)) return Dim::j;
  if (i > 1) return Dim::i;
  return extent[Dim::row] > 1 ? Dim::row : Dim::none;
}

Count Geometry::width(Count extent) const {
  return std::min(lanes, count_of(std::bit_ceil(static_cast<std::size_t>(extent))));
}

Geometry::Layout Geometry::layout(const Extents& extents, Dim lane) const {
  Layout result;
  if (extents[lane] > 1) {
    result.stride[lane] = 1;
    result.size = round_up(extents[lane], width(extents[lane]));
    // Walking down a column at a large power of two would use only a few of the cache's sets.
    constexpr Count conflicting_stride = 128;
    if (result.size % conflicting_stride == 0 && volume(extents) > extents[lane]) result.size += 16;
  }
  for (const Dim dim : {Dim::j, Dim::i, Dim::member, Dim::row}) {
    if (dim == lane || extents[dim] == 1) continue;
    result.stride[dim] = result.size;
    result.size *= extents[dim];
  }
  return result;
}

}  // namespace weft::compile
