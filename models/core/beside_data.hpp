#pragma once

// Results laid beside the table that they are for. They have a row for each of its rows or, if their first column is
// "row", any number of rows, which give its number from 1.

#include "weft/models/data/table.hpp"

namespace weft {

/// `results` for `rows` of `data`, which ascend, with a row of empty cells for each of its other rows.
Table with_rows_of(const Table& data, std::span<const std::size_t> rows, const Table& results);

/// `results` after these `columns` of `data`. One whose name is taken gets "_measured" after it.
Table with_columns_of(const Table& data, const std::vector<std::string>& columns, const Table& results);

}  // namespace weft
