#pragma once

#include "weft/models/spec/names.hpp"

namespace weft {

/// Reads a `[design.NET]` table. From here on `NET(wanted)` is the best design that the net proposes, and
/// `miss(wanted)` is the loss that trains it.
Inversion read_design(const Setting& table, Names& names, const Learner& learner);

}  // namespace weft
