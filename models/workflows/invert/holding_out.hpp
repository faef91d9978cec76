#pragma once

#include "weft/models/data/rows.hpp"
#include "weft/models/data/table.hpp"

namespace weft {

/// How many of so many rows to hold out, for choosing among models or for scoring the one that is chosen.
std::size_t rows_to_hold_out(std::size_t rows);

/// The rows to learn from, and about `count` others whose designs, the `related` columns, are not among them. The first
/// keep every label, and every value of a column that has few.
std::pair<Table, Table> hold_out(const Table& table, const Kinship& kinship, std::size_t count, std::uint64_t seed);

}  // namespace weft
