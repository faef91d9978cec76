#pragma once

#include "weft/models/data/readers/read.hpp"

namespace weft {

/// A table from delimited text, whose line ends are "\n".
Table parse_table(Source text, const TableFormat& format = {});

/// A header and all rows. Numbers keep every digit, and text that a spreadsheet would run as a formula is defused.
std::string to_csv(const Table& table);
/// The same for one row of text, without its line end.
std::string to_csv_line(const std::vector<std::string>& cells);

}  // namespace weft
