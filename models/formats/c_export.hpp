#pragma once

#include <filesystem>

#include "weft/models/core/model.hpp"

namespace weft {

struct CExportOptions {
  /// Begins every name in the code. By default it is made of the file's name.
  std::string name;
  /// Also computes the derivative of each output by each input of the same row.
  bool jacobian = false;
  /// As for a `Predictor`.
  std::size_t warmup = 0;
  /// float32 numbers in a vector: 1 for a microcontroller, or 0 for as many as this processor has.
  std::size_t lanes = 0;
};

/// Writes `path`, which ends in .c, and a header beside it: C99 that needs only libm, and does not allocate.
void export_c(const Model& model, const std::filesystem::path& path, const CExportOptions& options = {});

}  // namespace weft
