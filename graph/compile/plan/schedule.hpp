#pragma once

#include "weft/graph/compile/plan/tasks.hpp"

namespace weft::compile {

/// Tasks that share one loop nest: any one task, then elementwise tasks over the same extents.
using Kernel = std::vector<TaskId>;

/// Kernels that run one after another.
struct Region {
  enum class Time : std::uint8_t { once, forward, backward };
  Time time = Time::once;
  std::vector<Kernel> kernels;
};

struct Schedule {
  Region setup;                // when a frozen weight has changed
  Region before;               // once for each window of each batch
  std::vector<Region> blocks;  // for each block of its rows
  Region after;
};

/// Decides when each task runs and with which others. Marks the tensors that must keep every step, and the
/// contractions that accumulate or that loop over time themselves.
Schedule schedule(TaskGraph& graph, const Geometry& geometry);

/// Whether the kernels are so large, on average, that threads gain more by sharing each than they lose by waiting for
/// each other after it.
bool is_worth_sharing(const TaskGraph& graph, const Schedule& schedule, const Geometry& geometry);

}  // namespace weft::compile
