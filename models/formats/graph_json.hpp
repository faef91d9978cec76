#pragma once

#include "weft/models/io/json.hpp"

namespace weft::storage {

/// `roots` and what they depend on. Variables are named only. A user's op is written as the formulas of its value and
/// gradient, and a plant as its position in `plants`.
Json from_graph(const Values& roots, const std::vector<Op>& plants);

/// Builds the roots again in `graph`, which must already hold the variables.
Values to_graph(const Json& json, Graph& graph, const std::vector<Op>& plants);

}  // namespace weft::storage
