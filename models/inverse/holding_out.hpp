#pragma once

#include "weft/models/data/table.hpp"

namespace weft {

/// The column that `with_design_numbers` adds.
inline constexpr const char* design_number = "design:number";

/// `table` with a number for each row, from 0, that it shares with the rows that have the same `designs`.
Table with_design_numbers(Table table, const std::vector<std::string>& designs);
/// How many different designs such a table has.
std::size_t count_designs(const Table& numbered);

/// How many of so many rows to hold out, for choosing among models or for scoring the one that is chosen.
std::size_t rows_to_hold_out(std::size_t rows);

/// The rows to learn from, and about `count` others whose designs are not among them. The first keep every label, and
/// every value of a column that has few.
std::pair<Table, Table> hold_out(const Table& table, const std::vector<std::string>& designs, std::size_t count,
                                 std::uint64_t seed);

}  // namespace weft
