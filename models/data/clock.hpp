#pragma once

// The column of a table that tells the time, and what it says of the order of the rows.

#include <string>
#include <vector>

#include "weft/models/data/rows.hpp"

namespace weft {

/// Whether a column is called "time", "Elapsed (s)" or the like.
bool is_named_as_time(const std::string& name);

/// The one of `candidates` that tells the time; empty if none does. It holds dates, or it is named as time and runs one
/// way. In a sequence any name will do for a column that rises in even steps.
std::string find_clock(const Table& table, const Sequence& sequence, const std::vector<std::string>& candidates);

/// `records` as the column `sequence.time` shows them to have happened. Rows that run newest first are turned round,
/// and a jump back in time begins a new record. Up to three lost steps are bridged, and more begin a new record.
/// Refuses steps that are uneven, or are not `sequence.step`.
Rows along_time(const Rows& records, const Table& table, const Sequence& sequence);

}  // namespace weft
