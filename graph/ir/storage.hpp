#pragma once

// Private to graph/: the only header that shows Boost.Graph.

#include <map>
#include <unordered_map>

#include <boost/graph/adjacency_list.hpp>

#include "weft/graph/ir/graph.hpp"

namespace weft {

struct Node {
  Op op;
  Type type;
  NodeAttributes attributes;
  std::string name;
  Place place;
};

/// Runs from an operand to the node that reads it. A node's in-edges are stored in the order of their slots.
struct Edge {
  std::size_t slot = 0;
  std::ptrdiff_t delay = 0;
};

using Dataflow = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS, Node, Edge>;

struct GraphStorage {
  struct Scope {
    std::string path;
    std::map<std::string, std::size_t> uses;
  };

  GraphOptions options;
  Dataflow flow;
  std::map<std::pair<Kind, std::string>, NodeId> leaves;
  std::vector<Variable> variables;
  std::unordered_map<std::string, std::size_t> variable_index;
  std::size_t weight_count = 0;  // over all members
  std::vector<Scope> scopes = {Scope()};
  Place place;
};

}  // namespace weft
