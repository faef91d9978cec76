#pragma once

#include "weft/graph/ir/graph.hpp"

namespace weft::onnx {

/// 1 - erf(x), composed of other ops, to the precision of `x`.
Value erfc(const Value& x);

}  // namespace weft::onnx
