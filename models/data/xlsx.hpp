#pragma once

// Private to data/.

#include <filesystem>

#include "weft/graph/error.hpp"

namespace weft {

/// The values of a workbook's sheet, with one line for each of its rows. An empty `name` takes the only one with data.
/// `path` names it in messages.
Source sheet_as_csv(std::string bytes, const std::filesystem::path& path, const std::string& name);

}  // namespace weft
