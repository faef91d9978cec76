#pragma once

// Private to data/.

#include "weft/models/data/readers/outline.hpp"

namespace weft {

/// What stands above a table's data: titles, then the rows that name the columns, then rows of units and the like.
class Heading {
 public:
  /// `has_header` is what the user says, if anything.
  Heading(const Outline& outline, std::optional<bool> has_header);

  /// Whether a line further down only says again what one of these says, as where files were joined.
  [[nodiscard]] bool is_repeated_by(const Line& line) const;

  /// Empty if there is no header. There may be more of them than a usual row has cells.
  std::vector<std::string> names;
  std::size_t rows_of_units = 0;
  /// Where the rest of the text begins.
  const char* end = nullptr;

 private:
  const Outline& outline_;
  std::span<const Line> lines_;
  std::size_t titles_ = 0;
};

}  // namespace weft
