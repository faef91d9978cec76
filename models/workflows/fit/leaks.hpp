#pragma once

// Columns that predict the target in a table, and would not in use.

#include <span>

#include "weft/models/data/table.hpp"

namespace weft {

/// Whether a column only numbers the rows. In a table that was sorted, it gives the target away.
bool is_row_counter(const Table::Column& column);

enum class Likeness : std::uint8_t {
  none,
  close,  // it puts the rows in all but the same order, as a good sensor does too
  copy,   // it is the target in other units or other words, down to the last digit
};

Likeness likeness_of(const Table::Column& input, const Table::Column& target, std::span<const std::size_t> rows);

}  // namespace weft
