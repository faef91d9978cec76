#pragma once

#include <map>
#include <string>

#include "weft/graph/ir/graph.hpp"

// Reverse-mode differentiation. Gradients are new nodes of the same graph, so they can be differentiated again.
namespace weft {

/// The gradient of the scalar `y`, summed over rows and steps, with respect to each of `with_respect_to`. Each has the
/// type of its value: a weight's covers all rows, an input's is one for each row.
Values differentiate(const Arg& y, const Values& with_respect_to);

using Gradients = std::map<std::string, Value>;

/// The gradient for each weight that `loss` depends on and that is not frozen.
Gradients differentiate(const Arg& loss);

/// The same as one gradient for each row, weights' too. `y` must not depend on earlier steps.
Values differentiate_rows(const Value& y, const Values& with_respect_to);

/// Whether a gradient can pass through `node` to any of its operands.
bool carries_gradient(const Value& node);

/// The derivative of one row's scalar `s` by `v` in that same row; zero if `s` does not depend on it.
Value grad(const Arg& s, const Arg& v);

}  // namespace weft
