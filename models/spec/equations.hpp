#pragma once

#include "weft/models/spec/names.hpp"

namespace weft {

/// The net that a `[net.NAME]` table of equations defines. It refers to `names` whenever it is called.
Net net_of_equations(const Text& name, const Equations& equations, Names& names);

}  // namespace weft
