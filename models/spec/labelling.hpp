#pragma once

#include "weft/models/spec/spec.hpp"

namespace weft {

/// Does for a spec that was built in code what parsing does for a file: refuses a name that is given twice, and makes
/// each expression known by its key, so that an error can show it.
void label_expressions(ModelSpec& spec);

}  // namespace weft
