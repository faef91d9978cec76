#pragma once

#include <filesystem>

#include "weft/models/core/model.hpp"

namespace weft {

/// The version of the `.weft` format that `save` writes, and the newest that `load` reads.
inline constexpr int format_version = 1;

/// Replaces the file in one step, so that a failure leaves the earlier one whole.
void save(const Model& model, const std::filesystem::path& path);

/// The bytes of that file.
std::string encode_model(const Model& model);

/// As a file holds it.
std::string as_json(const History& history);

/// Refuses a file that is cut, edited or newer. Runs no code of the file's. A name that ends in .onnx is imported.
Model load(const std::filesystem::path& path);
/// The same for the bytes of a file. `path` names it in messages.
Model decode_model(std::string_view bytes, const std::filesystem::path& path = "the bytes");

}  // namespace weft
