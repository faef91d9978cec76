#include "weft/graph/ir/walk.hpp"

#include <algorithm>
#include <deque>

#include <boost/graph/filtered_graph.hpp>
#include <boost/graph/reverse_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/graph/topological_sort.hpp>
#include <fmt/core.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/storage.hpp"

namespace weft {
namespace {

/// Boost's searches ask this of every edge, so it is also where they are cancelled.
struct EdgeFilter {
  bool operator()(Dataflow::edge_descriptor edge) const {
    throw_if_cancelled();
    return keeps_delays || (*flow)[edge].delay == 0;
  }
  const Dataflow* flow = nullptr;
  bool keeps_delays = false;
};

template <class Flow>
std::vector<bool> reach(const Graph& graph, const Flow& flow, const Values& starts, const Passes& passes) {
  std::vector<bool> reached(graph.size());
  std::vector<NodeId> pending;
  const auto visit = [&](NodeId id) {
    if (reached[id]) return;
    reached[id] = true;
    if (!passes || passes(graph.node(id))) pending.push_back(id);
  };
  for (const Value& start : starts) {
    if (start.graph() != graph) throw Error("values of two different graphs were combined");
    visit(start.id());
  }
  while (!pending.empty()) {
    throw_if_cancelled();
    const NodeId id = pending.back();
    pending.pop_back();
    for (const auto edge : boost::make_iterator_range(out_edges(id, flow))) visit(target(edge, flow));
  }
  return reached;
}

}  // namespace

std::vector<bool> upstream(const Graph& graph, const Values& roots, const Passes& passes) {
  return reach(graph, boost::make_reverse_graph(graph.storage().flow), roots, passes);
}

std::vector<bool> downstream(const Graph& graph, const Values& sources, const Passes& passes) {
  return reach(graph, graph.storage().flow, sources, passes);
}

Values evaluation_order(const Values& roots, const Passes& passes) {
  if (roots.empty()) return {};
  const Graph graph = roots[0].graph();
  const Dataflow& flow = graph.storage().flow;
  // Sorting the reversed graph keeps the order of creation wherever that order is valid.
  const boost::filtered_graph within_step(flow, EdgeFilter{&flow});
  std::vector<NodeId> sorted;
  const auto reversed = boost::make_reverse_graph(within_step);
  boost::topological_sort(reversed, std::back_inserter(sorted));

  const std::vector<bool> needed = upstream(graph, roots, passes);
  Values order;
  for (const NodeId id : sorted) {
    if (!needed[id]) continue;
    if (const Node& node = flow[id]; in_degree(id, flow) < node.op->arity) {
      throw Error(fmt::format("'{}' was declared but never defined", node.name), node.place);
    }
    order.push_back(graph.node(id));
  }
  return order;
}

std::vector<Values> components(const Values& roots) {
  if (roots.empty()) return {};
  const Dataflow& flow = roots[0].graph().storage().flow;
  std::vector<std::size_t> component(num_vertices(flow));
  // Tarjan's algorithm numbers a component after all those that it reaches; reversed, those are its operands'.
  const auto numbering = boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, flow));
  const boost::filtered_graph across_steps(flow, EdgeFilter{&flow, true});
  std::vector<Values> result(boost::strong_components(boost::make_reverse_graph(across_steps), numbering));
  for (const Value& node : evaluation_order(roots)) result[component[node.id()]].push_back(node);
  std::erase_if(result, [](const Values& nodes) { return nodes.empty(); });
  return result;
}

bool runs_backward(const Values& component) {
  const auto lags = [](const Value& node) { return node.delay() > 0; };
  const auto leads = [](const Value& node) { return node.delay() < 0; };
  const auto timeless = [](const Value& node) { return !node.varies_over(Axes::time); };
  const bool backward = std::ranges::any_of(component, leads);
  if ((backward && std::ranges::any_of(component, lags)) ||
      (component.size() > 1 && std::ranges::any_of(component, timeless))) {
    throw Error("a loop depends on both earlier and later steps", component[0].place());
  }
  return backward;
}

Values dependencies(const Values& roots, Kind kind) {
  if (roots.empty()) return {};
  const Graph graph = roots[0].graph();
  const std::vector<bool> needed = upstream(graph, roots);
  Values found;
  for (NodeId id = 0; id < needed.size(); ++id) {
    if (needed[id] && graph.storage().flow[id].op->kind == kind) found.push_back(graph.node(id));
  }
  return found;
}

bool depends_on_time(const Values& roots) {
  return !dependencies(roots, Kind::delay).empty() || !dependencies(roots, Kind::step).empty();
}

bool sums_over(const Values& roots, Axes axes) {
  return std::ranges::any_of(dependencies(roots, Kind::reduction), [&](const Value& sum) {
    return overlap(sum.operands()[0].type().axes - sum.type().axes, axes);
  });
}

bool is_causal(const Values& roots) {
  const auto looks_ahead = [](const Value& node) { return node.delay() < 0; };
  return !sums_over(roots, Axes::data) && std::ranges::none_of(dependencies(roots, Kind::delay), looks_ahead);
}

Values undelayed_path(const Value& from, const Value& to) {
  const Graph graph = from.graph();
  const Dataflow& flow = graph.storage().flow;
  // A map rather than an array: the search seldom gets past the first delay, however large the graph.
  std::unordered_map<NodeId, NodeId> parent{{from.id(), from.id()}};
  for (std::deque pending{from.id()}; !pending.empty(); pending.pop_front()) {
    throw_if_cancelled();
    const NodeId id = pending.front();
    for (const auto edge : boost::make_iterator_range(out_edges(id, flow))) {
      if (flow[edge].delay == 0 && parent.emplace(target(edge, flow), id).second) pending.push_back(target(edge, flow));
    }
  }
  if (!parent.contains(to.id())) return {};
  Values path{to};
  while (!path.back().is(from)) path.push_back(graph.node(parent[path.back().id()]));
  std::ranges::reverse(path);
  return path;
}

}  // namespace weft
