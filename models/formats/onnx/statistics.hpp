#pragma once

#include <set>

#include "weft/models/formats/onnx/document.hpp"

namespace weft::onnx {

/// The initializers that were measured or chosen rather than trained, and that further training should leave alone.
/// A file does not mark them, so they are known by how they are used.
std::set<std::string> find_statistics(const Body& body);

}  // namespace weft::onnx
