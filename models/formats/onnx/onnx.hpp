#pragma once

#include <filesystem>

#include "weft/models/core/model.hpp"

namespace weft {

/// Writes `model` as an ONNX graph from "input" to "output": float64, in the user's units, and with the columns of a
/// `Predictor` that has this warm-up. Both are [batch, column] or, if the model depends on time, [batch, step, column].
void save_onnx(const Model& model, const std::filesystem::path& path, std::size_t warmup = 0);

/// Reads a dense or recurrent net, whose initializers become weights. Each input and output is an unscaled group, with
/// the columns "NAME[0]", "NAME[1]" and so on unless `save_onnx` wrote the file.
Model load_onnx(const std::filesystem::path& path);

}  // namespace weft
