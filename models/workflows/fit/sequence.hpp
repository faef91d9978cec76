#pragma once

#include "weft/models/workflows/fit/fit.hpp"

namespace weft {

Fitted fit_sequence(const Table& table, const FitOptions& options);

}  // namespace weft
