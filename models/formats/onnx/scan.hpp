#pragma once

#include "weft/models/formats/onnx/importer.hpp"

namespace weft::onnx {

/// `state` one step earlier. Before that it is `start`, or zero if that is empty.
Value delayed_from(const Value& state, const Value& start);

/// ONNX's general loop over time, which is what `save_onnx` writes.
Tensors scan_op(Call& call);
/// A Loop that does what a Scan would.
Tensors loop_op(Call& call);

}  // namespace weft::onnx
