// Takes the place of this folder's other files in a build without ONNX.

#include "weft/models/formats/onnx/onnx.hpp"

namespace weft {

void save_onnx(const Model& /*model*/, const std::filesystem::path& path, std::size_t /*warmup*/) {
  throw missing_feature("'" + path.string() + "'", "onnx");
}
Model load_onnx(const std::filesystem::path& path) { throw missing_feature("'" + path.string() + "'", "onnx"); }

}  // namespace weft
