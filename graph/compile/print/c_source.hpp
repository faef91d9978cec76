#pragma once

#include <string>

#include "weft/graph/compile/emit/loops.hpp"

namespace weft::compile {

/// A streaming program in the loop language, with its arena as it is before the first step.
struct Image {
  Module module;
  std::vector<std::byte> arena;
};

/// One step of a streaming program in C99. Where GCC's vector types suit the processor the code uses them, and
/// elsewhere the same statements work on arrays. No text of the user's appears in it.
struct CSource {
  explicit CSource(const Image& image);

  /// For the top of the file: macros, types and the weights.
  std::string definitions;
  /// The fields of a struct that holds what one step leaves for the next. They start as zeros.
  std::string state_fields;
  /// A function's statements. They use `state`, `input0`, `output0`, `output1` and so on.
  std::string body;
};

/// A literal that reads back as exactly this number.
std::string c_literal(double number, Precision precision);

}  // namespace weft::compile
