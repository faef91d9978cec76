#pragma once

// Private to data/.

#include "weft/models/data/read.hpp"
#include "weft/models/data/scanner.hpp"

namespace weft {

/// Where the table lies in a text. Titles may stand above it, so its shape is taken from the rows further down.
class Outline {
 public:
  Outline(std::string_view text, const TableFormat& format);

  /// Mends a row that has too many cells: empty ones at its end, or words cut apart at single spaces.
  void fit(Line& line) const;

  [[nodiscard]] bool is_comment(const Line& line) const;

  char delimiter;
  /// One for each column; all empty if there is no header.
  std::vector<std::string_view> names;
  bool has_header = false;
  bool has_units = false;
  /// The rows that hold anything, down to the first of the data.
  std::size_t rows_above = 0;

 private:
  void survey_columns(std::span<const Line> body);
  void find_header(std::span<Line> lines, std::optional<bool> expected);
  [[nodiscard]] bool is_data(const Line& line) const;
  [[nodiscard]] bool could_name_columns(Line& line) const;
  [[nodiscard]] bool names_numbered_columns(const Line& line, std::span<const Line> below) const;
  [[nodiscard]] bool gives_units(const Line& line) const;

  enum class Holds : std::uint8_t { nothing, text, numbers };
  std::vector<Holds> holds_;
};

}  // namespace weft
