#pragma once

#include <filesystem>

#include "weft/models/data/table.hpp"

namespace weft {

/// Reads text with commas, semicolons, tabs or spaces between cells, and with decimal points or commas. Title lines
/// and empty rows are skipped. Without a header the columns are named "1", "2" and so on.
Table read_table(const std::filesystem::path& path);

/// A header and all rows. Numbers keep every digit, and text that a spreadsheet would run as a formula is defused.
std::string to_csv(const Table& table);

}  // namespace weft
