#pragma once

#include <string>

#include "weft/graph/ir/graph.hpp"

namespace weft {

/// A graph without loops, in which one row is a whole record. Input "x" has become "x@0", "x@1" and so on; the weights
/// keep their names and are shared by all steps.
class Unrolled {
 public:
  /// Unrolls `roots` and what they depend on.
  Unrolled(const Values& roots, std::size_t steps);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// The copy of `original` at `step`. A value that does not change with time has one copy.
  [[nodiscard]] Value at(const Value& original, std::size_t step = 0) const;

 private:
  Value build(const Value& node, std::size_t step);

  Graph graph_;
  std::size_t steps_;
  std::vector<Values> copies_;  // by node id, then by step
};

inline Unrolled unroll(const Values& roots, std::size_t steps) { return {roots, steps}; }
Unrolled unroll(const Graph& graph, std::size_t steps);

}  // namespace weft
