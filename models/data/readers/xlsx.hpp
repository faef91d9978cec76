#pragma once

// Private to data/.

#include <filesystem>

#include "weft/models/data/readers/read.hpp"

namespace weft {

/// The values of a workbook's sheet, with one line for each of its rows. By default it takes the only one with data.
/// `path` names it in messages.
Source sheet_as_csv(std::string bytes, const std::filesystem::path& path, const TableFormat& format);

}  // namespace weft
