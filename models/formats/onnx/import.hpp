#pragma once

#include "weft/models/core/model.hpp"
#include "weft/models/formats/onnx/document.hpp"

namespace weft::onnx {

/// What `load_onnx` does once the file is decoded.
Model to_model(const Document& document);

}  // namespace weft::onnx
