#pragma once

#include "weft/graph/compile/loops.hpp"

namespace weft::compile {

/// What lowering needs to know of a processor.
struct Target {
  Count vector_bytes = 16;
  Count registers = 16;
};

}  // namespace weft::compile
