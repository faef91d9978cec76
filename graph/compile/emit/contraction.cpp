#include <algorithm>
#include <limits>
#include <set>

#include "weft/graph/compile/emit/kernels.hpp"

namespace weft::compile {
namespace {

/// Independent sums that keep two multiply-add units busy through their latency of four cycles.
constexpr Count busy_sums = 8;

/// A shuffle that fills each `group` of lanes with every other `unit` of that group in one vector, then in a second.
std::vector<Count> alternate(Count width, Count unit, Count group, Count parity) {
  std::vector<Count> lanes;
  for (Count lane = 0; lane < width; ++lane) {
    const Count source = (2 * (lane % group / unit) + parity) * unit + lane % unit;
    lanes.push_back(source / group * width + lane / group * group + source % group);
  }
  return lanes;
}

class Contraction {
 public:
  Contraction(const Emitter& emitter, const Task& task)
      : emitter_(emitter),
        builder_(emitter.builder),
        task_(task),
        sum_(task.as<ContractTask>()),
        result_lanes_(emitter.lanes_along(task.lane, task.extent)),
        sums_across_(sum_.across != Dim::none),
        term_lanes_(sums_across_ ? emitter.lanes_along(sum_.across, sum_.reduced) : result_lanes_) {}

  void emit(std::span<const TaskId> maps) {
    const Extents extent = sums_across_ ? task_.extent : padded(task_.extent, result_lanes_);
    emitter_.share_tiles(extent, choose_tile(), task_.lane, [&](const Cursor& corner, const Extents& size) {
      prefetch_operands(maps, corner, size);
      emit_tile(corner, size);
      emit_maps(emitter_, maps, corner, size);
    });
  }

 private:
  /// Large weights and moments come from far away. Asked for now, they arrive while the tile is being summed.
  void prefetch_operands(std::span<const TaskId> maps, const Cursor& corner, const Extents& size) const {
    if (volume(task_.extent) < Emitter::cached_elements) return;
    std::set<BufferId> asked;
    for (const TaskId id : maps) {
      for (const View& view : emitter_.graph.tasks[id].in) {
        if (view.constant || view.stride != task_.out.stride) continue;
        if (emitter_.graph.tensors[view.tensor].producer || !asked.insert(view.tensor).second) continue;
        for (const Extents& offset : vectors_of(size, result_lanes_)) {
          builder_.prefetch(view.tensor, emitter_.address(view, corner + offset));
        }
      }
    }
  }

  /// How many loads of `view` a tile needs for each term; `tile` counts vectors.
  [[nodiscard]] static Count loads_of(const View& view, const Extents& tile) {
    Count loads = 1;
    for (const Dim dim : all_dims) loads *= view.stride[dim] == 0 ? 1 : tile[dim];
    return loads;
  }

  /// The issue slots that the whole contraction takes for each term, in tiles of this size.
  [[nodiscard]] double cost_of(const Extents& tile, const Extents& available) const {
    Count loads = 0;
    for (const View& view : task_.in) loads += loads_of(view, tile);
    Count tiles = 1;
    for (const Dim dim : all_dims) tiles *= ceil_div(available[dim], tile[dim]);
    const double per_tile = static_cast<double>(std::max(volume(tile), loads)) + 0.25 * static_cast<double>(loads) + 2;
    return per_tile * static_cast<double>(ceil_div(tiles, emitter_.geometry.block_threads));
  }

  /// The cheapest tile of results to hold in registers.
  [[nodiscard]] Extents choose_tile() const {
    Extents available = task_.extent;
    available[task_.lane] = emitter_.geometry.vectors(available[task_.lane]);
    const auto cost = [&](const Extents& tile) { return cost_of(tile, available); };
    Extents best = sums_across_ ? Extents(1) : std::ranges::min(tiles_within(available), {}, cost);
    best[task_.lane] *= result_lanes_.width;
    return best;
  }

  /// Every tile whose sums, one row of vector operands and one broadcast fit in the registers.
  [[nodiscard]] std::vector<Extents> tiles_within(const Extents& available) const {
    std::vector<Extents> tiles{Extents(1)};
    for (const Dim dim : all_dims) {
      const std::size_t known = tiles.size();
      for (std::size_t n = 0; n < known; ++n) {
        for (Extents tile = tiles[n]; ++tile[dim] <= available[dim];) {
          if (volume(tile) + tile[task_.lane] + 1 > emitter_.geometry.registers) break;
          tiles.push_back(tile);
        }
      }
    }
    return tiles;
  }

  [[nodiscard]] Reg combine(Reg a, Reg b) const { return sum_.reduction == Reduction::sum ? a + b : at_least(a, b); }

  [[nodiscard]] Reg neutral() const {
    // Adding -0 changes nothing, not even a sign, so the back end can drop it.
    const double number = sum_.reduction == Reduction::sum ? -0.0 : -std::numeric_limits<double>::infinity();
    return builder_.constant({task_.out.scalar, term_lanes_.width}, number);
  }

  [[nodiscard]] Reg term(const Cursor& at) const {
    const Reg first = emitter_.load(task_.in[0], at, term_lanes_);
    return task_.in.size() == 1 ? first : first * emitter_.load(task_.in[1], at, term_lanes_);
  }

  [[nodiscard]] Reg without_padding(Reg terms, Count real_lanes) const {
    const Reg filler = sum_.reduction == Reduction::sum ? terms.like(0) : neutral();
    return builder_.insert(filler, 0, terms, 0, real_lanes);
  }

  /// The one in the lanes, or else the last. Time is never unrolled, since a window may be short.
  [[nodiscard]] Dim innermost_reduced() const {
    if (sums_across_) return sum_.across;
    for (const Dim dim : {Dim::k, Dim::j, Dim::i, Dim::member, Dim::row}) {
      if (sum_.reduced[dim] > 1) return dim;
    }
    return Dim::none;
  }

  /// One sum for each of `points`. Few points split their sums into chains, which run side by side.
  [[nodiscard]] std::vector<Reg> sum_terms(const Cursor& corner, const std::vector<Extents>& points) const {
    const Dim inner = innermost_reduced();
    const Lanes steps = sums_across_ ? term_lanes_ : Lanes{inner, 1};
    const Count terms = ceil_div(sum_.reduced[inner], steps.width);
    const Count chains = std::clamp<Count>(std::min(busy_sums / std::ssize(points), terms / 2), 1, 4);
    const bool unrolls_fully = terms * std::ssize(points) <= Emitter::unroll_budget / 2;
    Extents unrolled(1);
    unrolled[inner] = steps.width * (unrolls_fully ? terms : chains);

    std::vector<std::vector<Reg>> sums(points.size());
    for (std::vector<Reg>& parts : sums) {
      while (std::ssize(parts) < chains) parts.push_back(builder_.local(neutral()));
    }
    emitter_.for_each_tile(corner, sum_.reduced, unrolled, inner, [&](const Cursor& first, const Extents& size) {
      std::size_t chain = 0;
      for (const Extents& offset : vectors_of(size, steps)) {
        const Count real_lanes = size[inner] - offset[inner];
        for (std::size_t n = 0; n < points.size(); ++n) {
          Reg value = term(first + offset + points[n]);
          if (sums_across_ && real_lanes < steps.width) value = without_padding(value, real_lanes);
          const Reg sum = sums[n][chain % sums[n].size()];
          builder_.set(sum, combine(builder_.get(sum), value));
        }
        ++chain;
      }
    });

    std::vector<Reg> totals;
    for (std::vector<Reg>& parts : sums) {
      for (Reg& part : parts) part = builder_.get(part);
      for (std::size_t n = 0; n + 1 < parts.size(); n += 2) parts.push_back(combine(parts[n], parts[n + 1]));
      totals.push_back(parts.back());
    }
    return totals;
  }

  /// A vector whose lane n is the sum across the lanes of `sums[n]`.
  [[nodiscard]] Reg sum_across(std::vector<Reg> sums) const {
    const Count width = term_lanes_.width;
    // Neighbours are added within each 128 bits and then between them, which processors do in one quick step each.
    const Count quad = std::min(width, 16 / bytes_of(task_.out.scalar));
    for (Count done = 1; done < width; done *= 2) {
      const auto pick = [&](Count parity) {
        return done < quad ? alternate(width, 1, quad, parity) : alternate(width, quad, width, parity);
      };
      std::vector<Reg> halved;
      for (std::size_t n = 0; n < sums.size(); n += 2) {
        const Reg next = sums[std::min(n + 1, sums.size() - 1)];
        const Reg evens = builder_.shuffle(sums[n], next, pick(0));
        halved.push_back(combine(evens, builder_.shuffle(sums[n], next, pick(1))));
      }
      sums = halved;
    }
    Reg result = builder_.take(sums[0], 0, result_lanes_.width);
    for (std::size_t n = 1; n < sums.size(); ++n) result = builder_.insert(result, Count(n) * width, sums[n], 0, width);
    return result;
  }

  void emit_tile(const Cursor& corner, const Extents& size) const {
    const std::vector<Extents> results = vectors_of(size, result_lanes_);
    const std::vector<Reg> totals =
        sums_across_ ? std::vector{sum_across(sum_terms(corner, vectors_of(size, {})))} : sum_terms(corner, results);
    for (std::size_t n = 0; n < results.size(); ++n) {
      const Cursor at = corner + results[n];
      emitter_.store(task_.out, at,
                     sum_.accumulates ? emitter_.load(task_.out, at, result_lanes_) + totals[n] : totals[n]);
    }
  }

  const Emitter& emitter_;
  Builder& builder_;
  const Task& task_;
  const ContractTask& sum_;
  Lanes result_lanes_;
  bool sums_across_;
  Lanes term_lanes_;
};

}  // namespace

void emit_contraction(const Emitter& emitter, const Task& task, std::span<const TaskId> maps) {
  Contraction(emitter, task).emit(maps);
}

}  // namespace weft::compile
