#pragma once

#include "weft/models/spec/names.hpp"

namespace weft {

/// The settings of a `[[stage]]` table. Its loss and the weights that it borrows are left to the caller.
Stage read_stage(const Setting& table, Names& names);

}  // namespace weft
