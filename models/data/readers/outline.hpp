#pragma once

// Private to data/.

#include "weft/models/data/readers/read.hpp"
#include "weft/models/data/readers/scanner.hpp"

namespace weft {

/// The shape of the table in a text. Titles may stand above it, so this is taken from the rows further down.
struct Outline {
  enum class Holds : std::uint8_t { nothing, text, dates, numbers };

  Outline(std::string_view text, const TableFormat& format);

  /// Mends a row that has too many cells: empty ones at its end, or words cut apart at single spaces.
  void fit(Line& line) const;

  [[nodiscard]] bool is_comment(const Line& line) const;
  /// Whether it has a number, and no cell that is out of place in its column.
  [[nodiscard]] bool is_data(const Line& line) const;
  /// Whether a word in the first column would be out of place.
  [[nodiscard]] bool begins_with_values() const { return holds[0] >= Holds::dates; }

  char delimiter;
  bool keeps_rows;
  /// The first lines that hold anything.
  std::vector<Line> sample;
  /// The cells of a usual row.
  std::size_t width = 0;
  std::vector<Holds> holds;
};

}  // namespace weft
