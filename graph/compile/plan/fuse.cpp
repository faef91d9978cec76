#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include <boost/pending/disjoint_sets.hpp>

#include "weft/graph/compile/plan/schedule.hpp"
#include "weft/graph/ir/cancel.hpp"

namespace weft::compile {
namespace {

/// Task `earlier` must precede task `later`; both are positions in the region. If `pointwise`, it need only do so at
/// each point of their common loop nest.
struct Constraint {
  std::size_t earlier;
  std::size_t later;
  bool pointwise;
};

bool same_loops(const Task& a, const Task& b) { return a.extent == b.extent && a.lane == b.lane; }
bool can_lead(const Task& task) { return task.is<MapTask>() || (task.is<ContractTask>() && !task.accumulates()); }

/// A tensor is written before it is read, except a variable, which is read before it is updated.
std::vector<Constraint> find_constraints(const TaskGraph& graph, const std::vector<TaskId>& region) {
  std::unordered_map<BufferId, std::size_t> writer;
  for (std::size_t position = 0; position < region.size(); ++position) {
    const Task& task = graph.tasks[region[position]];
    if (!task.is<OutputTask>()) writer[task.out.tensor] = position;
  }
  std::vector<Constraint> constraints;
  for (std::size_t position = 0; position < region.size(); ++position) {
    throw_if_cancelled();
    const Task& reader = graph.tasks[region[position]];
    for (const View& view : reader.in) {
      const auto found = writer.find(view.tensor);
      if (view.constant || view.shift != 0 || found == writer.end()) continue;
      const Task& other = graph.tasks[region[found->second]];
      const bool pointwise = reader.is<MapTask>() && can_lead(other) && same_loops(reader, other) && view == other.out;
      constraints.push_back({std::min(position, found->second), std::max(position, found->second), pointwise});
    }
  }
  return constraints;
}

std::vector<Kernel> fused(const TaskGraph& graph, const std::vector<TaskId>& region) {
  std::vector<Constraint> constraints = find_constraints(graph, region);
  std::ranges::stable_sort(constraints, std::greater(), &Constraint::later);

  // A task's depth is the number of kernels that must follow its own. So each task runs as late as it can, together
  // with the readers of equal depth.
  std::vector<std::size_t> depth(region.size());
  for (const auto& [earlier, later, pointwise] : constraints) {
    depth[earlier] = std::max(depth[earlier], depth[later] + (pointwise ? 0 : 1));
  }
  boost::disjoint_sets_with_storage<> groups(region.size());
  for (const auto& [earlier, later, pointwise] : constraints) {
    if (depth[earlier] == depth[later]) groups.union_set(earlier, later);
  }

  std::map<std::pair<std::size_t, std::size_t>, Kernel> grouped;
  for (std::size_t position = 0; position < region.size(); ++position) {
    grouped[{region.size() - depth[position], groups.find_set(position)}].push_back(region[position]);
  }

  // A kernel has registers for one contraction. Any others go just ahead of it, the lightest first.
  const auto terms = [&](TaskId id) { return volume(graph.tasks[id].reduced()); };
  std::vector<Kernel> kernels;
  for (auto& [key, group] : grouped) {
    const auto maps = std::ranges::stable_partition(group, [&](TaskId id) { return !graph.tasks[id].is<MapTask>(); });
    std::ranges::stable_sort(group.begin(), maps.begin(), {}, terms);
    auto leader = group.begin();
    for (; maps.begin() - leader > 1; ++leader) kernels.push_back({*leader});
    kernels.emplace_back(leader, group.end());
  }
  return kernels;
}

}  // namespace

void fuse(const TaskGraph& graph, Schedule& schedule) {
  for (Region& region : schedule) {
    std::vector<TaskId> tasks;
    for (const Kernel& kernel : region.kernels) tasks.insert(tasks.end(), kernel.begin(), kernel.end());
    region.kernels = fused(graph, tasks);
  }
}

}  // namespace weft::compile
