#pragma once

#include <string>
#include <vector>

#include "weft/graph/ir/error.hpp"

namespace weft {

/// A parsed expression. Each part comes after its arguments and the whole is last, so reading it needs no recursion.
struct Expression {
  struct Part {
    enum class Kind : std::uint8_t {
      number,
      name,
      word,  // a name that stands for itself, as the group in measured(group, v)
      call,  // operators and indexing too: "+", "negate", "[]" and "[:]"
    };
    struct Argument {
      std::size_t part;
      std::string keyword;
    };

    Kind kind;
    std::string text;
    Place place;
    double number = 0;
    std::vector<Argument> arguments;
    /// For a call: 1 for the leftmost of its function, 2 for the next.
    std::size_t ordinal = 0;
    /// For a name: whether it is read at an earlier step.
    bool delayed = false;
  };

  /// `start` is the place of the first character.
  static Expression parse(std::string_view text, const Place& start);

  std::vector<Part> parts;
};

/// Whether an expression can use `text` as a name.
bool is_name(std::string_view text);

}  // namespace weft
