#include "weft/models/workflows/export.hpp"

#include "weft/models/formats/onnx/onnx.hpp"

namespace weft {

std::vector<std::filesystem::path> files_of_export(const std::filesystem::path& path) {
  if (path.extension() == ".onnx") return {path};
  if (path.extension() == ".c") return {path, std::filesystem::path(path).replace_extension(".h")};
  throw Error("'" + path.string() + "' ends neither in .c nor in .onnx");
}

void run_export(const Model& model, const std::filesystem::path& path, const CExportOptions& options) {
  if (files_of_export(path).size() > 1) return export_c(model, path, options);
  if (options.jacobian || options.lanes != 0 || !options.name.empty())
    throw Error("`jacobian`, `lanes` and `name` are for C");
  save_onnx(model, path, options.warmup);
}

}  // namespace weft
