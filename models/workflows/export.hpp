#pragma once

#include "weft/models/formats/c_export.hpp"

namespace weft {

/// The files that an export to `path` writes: C and its header, or ONNX, as its name says.
std::vector<std::filesystem::path> files_of_export(const std::filesystem::path& path);

/// Writes those files. For ONNX, only the warm-up may be given.
void run_export(const Model& model, const std::filesystem::path& path, const CExportOptions& options = {});

}  // namespace weft
