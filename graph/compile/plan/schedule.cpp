#include "weft/graph/compile/plan/schedule.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "weft/graph/ir/cancel.hpp"

namespace weft::compile {
namespace {

/// Regions are numbered in the order they run.
using Phase = std::size_t;
constexpr Phase setup_phase = 0;
constexpr Phase prologue_phase = 1;
constexpr Phase first_block_phase = 2;
constexpr Phase epilogue_phase = std::numeric_limits<Phase>::max();

/// The phases of a block go round this cycle as often as the tasks need.
constexpr std::array block_cycle{Region::Time::once, Region::Time::forward, Region::Time::once, Region::Time::backward};

Region::Part part_of(Phase phase) {
  switch (phase) {
    case setup_phase: return Region::Part::setup;
    case prologue_phase: return Region::Part::prologue;
    case epilogue_phase: return Region::Part::epilogue;
    default: return Region::Part::block;
  }
}

class Scheduler {
 public:
  Scheduler(TaskGraph& graph, const Geometry& geometry)
      : graph_(graph), tasks_(graph.tasks), geometry_(geometry), phase_(tasks_.size(), setup_phase) {}

  Schedule run() {
    for (Task& task : tasks_) {
      if (auto* contraction = std::get_if<ContractTask>(&task.payload)) plan_reduction(*contraction, task.in.size());
    }
    place_early();
    place_late();
    mark_kept_steps();

    // With one block of one step nothing repeats, and a single region lets the most tasks fuse.
    const bool repeats = geometry_.blocks > 1 || geometry_.window > 1;
    std::map<Phase, std::vector<Kernel>> kernels;
    for (TaskId id = 0; id < tasks_.size(); ++id) {
      kernels[repeats || phase_[id] == setup_phase ? phase_[id] : first_block_phase].push_back({id});
    }
    Schedule regions;
    for (auto& [phase, list] : kernels) regions.push_back({part_of(phase), time_of(phase), std::move(list)});
    return regions;
  }

 private:
  [[nodiscard]] Region::Time time_of(Phase phase) const {
    if (geometry_.window == 1 || part_of(phase) != Region::Part::block) return Region::Time::once;
    return block_cycle.at((phase - first_block_phase) % block_cycle.size());
  }

  /// A sum over time is gathered step by step, while its terms are in cache. A product over few rows would then spend
  /// its time loading and storing the sum, so it waits and loops over time itself.
  void plan_reduction(ContractTask& sum, std::size_t factors) const {
    constexpr Count enough_rows = 8;
    const bool over_steps = overlap(sum.reduced_axes, Axes::time) && geometry_.window > 1;
    const bool over_blocks = overlap(sum.reduced_axes, Axes::row) && geometry_.blocks > 1;
    const bool has_own_time_loop = over_steps && factors == 2 && sum.reduced[Dim::row] < enough_rows;
    if (has_own_time_loop) sum.reduced[Dim::time] = geometry_.window;
    sum.accumulates = over_blocks || (over_steps && !has_own_time_loop);
  }

  [[nodiscard]] bool sweeps(const Task& task) const {
    return geometry_.window > 1 && task.visits(Axes::time) && task.reduced()[Dim::time] == 1;
  }

  static bool in_block(const Task& task) { return overlap(task.axes, Axes::data) || task.accumulates(); }

  [[nodiscard]] const Tensor* output_of(const Task& task) const {
    return task.is<OutputTask>() ? nullptr : &graph_.tensors[task.out.tensor];
  }

  [[nodiscard]] bool allows(const Task& task, Phase phase) const {
    const Tensor* out = output_of(task);
    if (phase == setup_phase) return out != nullptr && out->is_invariant;
    if (phase == prologue_phase) return !in_block(task);
    const Region::Time time = time_of(phase);
    if (!sweeps(task)) return time == Region::Time::once;
    if (out == nullptr || !out->is_delay_line()) return time != Region::Time::once;
    return time == (out->steps_before > 0 ? Region::Time::forward : Region::Time::backward);
  }

  template <class Visit>
  void for_each_source(const Task& task, Visit visit) const {
    throw_if_cancelled();
    for (const View& view : task.in) {
      if (const auto producer = graph_.producer(view)) visit(*producer);
    }
  }

  /// Each task takes the first phase that its operands allow. Repeating that draws a loop's tasks into one sweep.
  void place_early() {
    const Phase last_possible = first_block_phase + block_cycle.size() * tasks_.size();
    for (bool moved = true; moved;) {
      moved = false;
      for (TaskId id = 0; id < tasks_.size(); ++id) {
        Phase phase = phase_[id];
        for_each_source(tasks_[id], [&](TaskId source) {
          phase = std::max(phase, phase_[source] + (tasks_[source].accumulates() ? 1 : 0));
        });
        while (!allows(tasks_[id], phase)) ++phase;
        if (phase > last_possible) throw Error("a loop depends on both earlier and later steps");
        if (phase != phase_[id]) moved = true;
        phase_[id] = phase;
      }
    }
  }

  /// Whatever can wait for its first reader does, so that it need not be kept for every step in between.
  void place_late() {
    const Phase last = std::max(first_block_phase, std::ranges::max(phase_));
    std::vector<Phase> needed(tasks_.size(), epilogue_phase);
    for (TaskId id = tasks_.size(); id-- > 0;) {
      const Task& task = tasks_[id];
      const Tensor* out = output_of(task);
      const bool pinned = phase_[id] == setup_phase || task.accumulates() || out == nullptr || out->is_delay_line();
      if (!pinned && in_block(task)) {
        phase_[id] = std::min(needed[id], last);
        while (!allows(task, phase_[id])) --phase_[id];
      } else if (!pinned && needed[id] == epilogue_phase) {
        phase_[id] = epilogue_phase;
      }
      for_each_source(task, [&](TaskId source) { needed[source] = std::min(needed[source], phase_[id]); });
    }
  }

  void mark_kept_steps() {
    for (Tensor& tensor : graph_.tensors) tensor.keeps_steps = tensor.is_delay_line();
    for (TaskId id = 0; id < tasks_.size(); ++id) {
      for_each_source(tasks_[id], [&](TaskId source) {
        const Task& producer = tasks_[source];
        if (sweeps(producer) && !producer.accumulates() && phase_[source] != phase_[id]) {
          graph_.tensors[producer.out.tensor].keeps_steps = true;
        }
      });
    }
  }

  TaskGraph& graph_;
  std::vector<Task>& tasks_;
  const Geometry& geometry_;
  std::vector<Phase> phase_;
};

}  // namespace

Schedule schedule(TaskGraph& graph, const Geometry& geometry) { return Scheduler(graph, geometry).run(); }

Count work_of(const TaskGraph& graph, const Kernel& kernel) {
  Count work = 0;
  for (const TaskId id : kernel) work += volume(graph.tasks[id].extent) * volume(graph.tasks[id].reduced());
  return work;
}

bool is_worth_sharing(const TaskGraph& graph, const Schedule& schedule, const Geometry& geometry) {
  constexpr Count enough_vectors = 40'000;
  Count surplus = 0;
  for (const Region& region : schedule) {
    if (region.part == Region::Part::setup) continue;
    const Count blocks = region.part == Region::Part::block ? geometry.blocks : 1;
    const Count steps = region.time == Region::Time::once ? 1 : geometry.window;
    for (const Kernel& kernel : region.kernels) {
      surplus += blocks * steps * (work_of(graph, kernel) / geometry.lanes - enough_vectors);
    }
  }
  return surplus > 0;
}

}  // namespace weft::compile
