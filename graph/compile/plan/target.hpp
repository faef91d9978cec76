#pragma once

#include "weft/graph/compile/emit/loops.hpp"

namespace weft::compile {

/// What lowering needs to know of a processor.
struct Target {
  Count vector_bytes = 16;
  Count registers = 16;
  Mapping mapping = Mapping::cpu;
  /// On a GPU, how many members run a program that is written for one.
  Count ensemble = 1;
};

}  // namespace weft::compile
