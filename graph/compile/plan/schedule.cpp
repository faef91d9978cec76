#include "weft/graph/compile/plan/schedule.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "weft/graph/compile/plan/fuse.hpp"

namespace weft::compile {
namespace {

/// Regions are numbered in the order they run. From `first_block` on they go in fours: outside time, a forward sweep
/// over the steps, outside time, a backward sweep.
using Phase = std::size_t;
constexpr Phase setup = 0;
constexpr Phase before = 1;
constexpr Phase first_block = 2;
constexpr Phase after = std::numeric_limits<Phase>::max();

class Scheduler {
 public:
  Scheduler(TaskGraph& graph, const Geometry& geometry)
      : graph_(graph), tasks_(graph.tasks), geometry_(geometry), phase_(tasks_.size(), setup) {}

  Schedule run() {
    for (Task& task : tasks_) plan_reduction(task);
    place_early();
    place_late();
    mark_timed();

    std::vector<std::vector<TaskId>> members(last_block() + 2);
    for (TaskId id = 0; id < tasks_.size(); ++id) members[std::min(phase_[id], members.size() - 1)].push_back(id);
    // With one block of one step nothing repeats, and a single region lets the most tasks fuse.
    if (geometry_.blocks == 1 && geometry_.window == 1) {
      members.back().clear();
      for (TaskId id = 0; id < tasks_.size(); ++id) {
        if (phase_[id] != setup) members.back().push_back(id);
      }
      return {.setup = region(setup, members[setup]), .after = region(after, members.back())};
    }

    Schedule result{.setup = region(setup, members[setup]),
                    .before = region(before, members[before]),
                    .after = region(after, members.back())};
    for (Phase phase = first_block; phase + 1 < members.size(); ++phase) {
      if (!members[phase].empty()) result.blocks.push_back(region(phase, members[phase]));
    }
    return result;
  }

 private:
  [[nodiscard]] Region::Time time_of(Phase phase) const {
    if (geometry_.window == 1 || phase < first_block || phase == after || phase % 2 == 0) return Region::Time::once;
    return phase % 4 == 3 ? Region::Time::forward : Region::Time::backward;
  }

  [[nodiscard]] Region region(Phase phase, const std::vector<TaskId>& members) const {
    return {time_of(phase), fuse(graph_, members)};
  }

  [[nodiscard]] Phase last_block() const {
    Phase last = first_block;
    for (const Phase phase : phase_) last = phase == after ? last : std::max(last, phase);
    return last;
  }

  /// A sum over time is gathered step by step, while its terms are in cache. A product over few rows would then spend
  /// its time loading and storing the sum, so it waits and loops over time itself.
  void plan_reduction(Task& task) const {
    constexpr Count enough_rows = 8;
    const bool over_time = overlap(task.reduced_axes, Axes::time) && geometry_.window > 1;
    if (over_time && task.in.size() == 2 && task.reduced[Dim::row] < enough_rows) {
      task.reduced[Dim::time] = geometry_.window;
    }
    task.accumulates =
        (over_time && task.reduced[Dim::time] == 1) || (overlap(task.reduced_axes, Axes::row) && geometry_.blocks > 1);
  }

  [[nodiscard]] bool sweeps(const Task& task) const {
    return geometry_.window > 1 && overlap(task.axes | task.reduced_axes, Axes::time) && task.reduced[Dim::time] == 1;
  }

  static bool in_block(const Task& task) { return overlap(task.axes, Axes::data) || task.accumulates; }

  [[nodiscard]] const Tensor* output_of(const Task& task) const {
    return task.kind == Task::Kind::scatter ? nullptr : &graph_.tensors[task.out.tensor];
  }

  [[nodiscard]] bool allows(const Task& task, Phase phase) const {
    const Tensor* out = output_of(task);
    if (phase == setup) return out != nullptr && out->fixed;
    if (phase == before) return !in_block(task);
    const Region::Time time = time_of(phase);
    if (!sweeps(task)) return time == Region::Time::once;
    if (out != nullptr && out->is_tape())
      return time == (out->lead > 0 ? Region::Time::forward : Region::Time::backward);
    return time != Region::Time::once;
  }

  template <class Visit>
  void for_each_source(const Task& task, Visit visit) const {
    for (const View& view : task.in) {
      if (view.constant) continue;
      if (const auto producer = graph_.tensors[view.tensor].producer) visit(*producer);
    }
  }

  /// Each task takes the first phase that its operands allow. Repeating that draws a loop's tasks into one sweep.
  void place_early() {
    for (bool moved = true; moved;) {
      moved = false;
      for (TaskId id = 0; id < tasks_.size(); ++id) {
        Phase phase = phase_[id];
        for_each_source(tasks_[id], [&](TaskId source) {
          phase = std::max(phase, phase_[source] + (tasks_[source].accumulates ? 1 : 0));
        });
        while (!allows(tasks_[id], phase)) ++phase;
        if (phase > 4 * tasks_.size() + first_block) throw Error("a loop depends on both earlier and later steps");
        moved = std::exchange(phase_[id], phase) != phase || moved;
      }
    }
  }

  /// Whatever can wait for its first reader does, so that it need not be kept for every step in between.
  void place_late() {
    const Phase last = last_block();
    std::vector<Phase> needed(tasks_.size(), after);
    for (TaskId id = tasks_.size(); id-- > 0;) {
      const Task& task = tasks_[id];
      const bool pinned =
          phase_[id] == setup || task.accumulates || output_of(task) == nullptr || output_of(task)->is_tape();
      if (!pinned && in_block(task)) {
        Phase phase = std::min(needed[id], last);
        while (!allows(task, phase)) --phase;
        phase_[id] = phase;
      } else if (!pinned && needed[id] == after) {
        phase_[id] = after;
      }
      for_each_source(task, [&](TaskId source) { needed[source] = std::min(needed[source], phase_[id]); });
    }
  }

  void mark_timed() {
    for (Tensor& tensor : graph_.tensors) tensor.timed = tensor.is_tape();
    for (TaskId id = 0; id < tasks_.size(); ++id) {
      for_each_source(tasks_[id], [&](TaskId source) {
        const Task& producer = tasks_[source];
        if (sweeps(producer) && !producer.accumulates && phase_[source] != phase_[id]) {
          graph_.tensors[producer.out.tensor].timed = true;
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

bool is_worth_sharing(const TaskGraph& graph, const Schedule& schedule, const Geometry& geometry) {
  constexpr Count enough_vectors = 40'000;
  Count surplus = 0;
  const auto add = [&](const Region& region, Count repeats) {
    for (const Kernel& kernel : region.kernels) {
      Count elements = 0;
      for (const TaskId id : kernel) elements += volume(graph.tasks[id].extent) * volume(graph.tasks[id].reduced);
      surplus += repeats * (elements / geometry.lanes - enough_vectors);
    }
  };
  add(schedule.before, 1);
  add(schedule.after, 1);
  for (const Region& region : schedule.blocks) {
    add(region, geometry.blocks * (region.time == Region::Time::once ? 1 : geometry.window));
  }
  return surplus > 0;
}

}  // namespace weft::compile
