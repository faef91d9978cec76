#pragma once

#include <filesystem>

#include "weft/models/data/table.hpp"

namespace weft {

/// A column for each channel, named "1", "2" and so on, with samples from -1 to 1.
Table read_wav(const std::filesystem::path& path);

}  // namespace weft
