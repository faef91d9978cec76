#pragma once

#include "weft/models/spec/names.hpp"

namespace weft {

/// Applies a `[design.NET]` table. From here on `NET(wanted)` is the best design that the net proposes, and
/// `miss(wanted)` is the loss that trains it.
Inversion build_design(const Text& name, const DesignSpec& spec, Names& names, const Learner& learner);

}  // namespace weft
