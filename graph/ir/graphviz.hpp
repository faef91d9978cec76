#pragma once

#include <string>

#include "weft/graph/ir/graph.hpp"

namespace weft {

struct Labelled {
  std::string label;
  Value value;
};

/// Graphviz text for `outputs` and what they depend on. Frozen weights are blue and say so; delays are dashed edges.
std::string to_graphviz(const std::vector<Labelled>& outputs);

}  // namespace weft
