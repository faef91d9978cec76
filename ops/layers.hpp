#pragma once

#include <string>

#include "weft/graph/ir/graph.hpp"

// Each layer makes its weights under `name` in the current scope. Without a name it takes the next of "dense",
// "dense2" and so on.
namespace weft {

/// W x + b. W starts within Glorot's limit, and b at zero.
Value dense(const Arg& x, std::size_t width, const std::string& name = {});
/// W x.
Value linear(const Arg& x, std::size_t width, const std::string& name = {});
/// One weight for each element, starting at zero.
Value diagonal(const Arg& x, const std::string& name = {});

/// h = tanh(W x + b + R prev(h)). Here and below, W is "weight", b is "bias" and R is "feedback".
Value elman(const Arg& x, std::size_t width, const std::string& name = {});
/// Gates in the order reset, update, candidate. The reset gate acts after R and the candidate's "feedback_bias".
Value gru(const Arg& x, std::size_t width, const std::string& name = {});
/// Gates in the order input, forget, candidate, output. The forget gate's bias starts at 1.
Value lstm(const Arg& x, std::size_t width, const std::string& name = {});

}  // namespace weft
