#pragma once

#include "weft/models/spec/names.hpp"

namespace weft {

/// The settings of a `[[stage]]` table. Its loss and the weights that it borrows are left to the caller.
Stage build_stage(const StageSpec& spec, Names& names);

}  // namespace weft
