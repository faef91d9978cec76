#pragma once

#include <vector>

#include "weft/models/data/table.hpp"

namespace weft {

/// A column of times as numbers: as they stand or, for dates and times of day, in seconds. A cell that holds no time is
/// NaN. Whether the day or the month comes first is settled by the whole column, and a time of day goes on past
/// midnight.
std::vector<double> times_in(const Table::Column& column);

}  // namespace weft
