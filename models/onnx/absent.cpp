// Takes the place of this folder's other files in a build without ONNX.

#include "weft/models/onnx/onnx.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse() {
  throw Error("this Weft was built without ONNX", {},
              "install libonnx-dev and protobuf-compiler, and build with -Donnx=enabled");
}

}  // namespace

void save_onnx(const Model& /*model*/, const std::filesystem::path& /*path*/, std::size_t /*warmup*/) { refuse(); }
Model load_onnx(const std::filesystem::path& /*path*/) { refuse(); }

}  // namespace weft
