#pragma once

#include "weft/graph/compile/plan/tasks.hpp"

namespace weft::compile {

/// Tasks that share one loop nest: any one task, then elementwise tasks over the same extents.
using Kernel = std::vector<TaskId>;

/// Kernels that run one after another.
struct Region {
  enum class Part : std::uint8_t {
    setup,     // when a frozen weight has changed
    prologue,  // once for each window of each batch
    block,     // then for each block of its rows
    epilogue,  // and once after them
  };
  enum class Time : std::uint8_t { once, forward, backward };

  Part part = Part::setup;
  Time time = Time::once;
  std::vector<Kernel> kernels;
};

/// The regions in the order in which they run.
using Schedule = std::vector<Region>;

/// Decides when each task runs, as a kernel of its own. Marks the tensors that must keep every step, and the
/// contractions that accumulate or that loop over time themselves.
Schedule schedule(TaskGraph& graph, const Geometry& geometry);

/// Merges the kernels of each region, and puts them in an order in which they can run.
void fuse(const TaskGraph& graph, Schedule& schedule);

/// How many elements and terms a kernel computes.
Count work_of(const TaskGraph& graph, const Kernel& kernel);

/// Whether the kernels are so large, on average, that threads gain more by sharing each than they lose by waiting for
/// each other after it.
bool is_worth_sharing(const TaskGraph& graph, const Schedule& schedule, const Geometry& geometry);

}  // namespace weft::compile
