#pragma once

// Private to data/.

#include <filesystem>

#include "weft/models/data/table.hpp"

namespace weft {

/// The vectors, matrices and lists of text in a MAT-file, also within structs, that are as long as the largest. Only
/// variables whose names fit `pattern` count, unless it is empty.
Table read_mat(const std::filesystem::path& path, const std::string& pattern);

}  // namespace weft
