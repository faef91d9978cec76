#pragma once

// Private to data/.

#include <algorithm>
#include <string_view>
#include <vector>

namespace weft {

/// One row of a text, as cells without their quotes and the blanks around them.
struct Line {
  [[nodiscard]] std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, std::string_view()));
  }

  std::vector<std::string_view> cells;
  /// What was passed over to reach it: lines with nothing on them, and lines of bare delimiters.
  std::size_t blank_before = 0;
  std::size_t empty_before = 0;
};

/// Cuts text into rows of cells. A copy goes on from the same place.
class Scanner {
 public:
  /// As a delimiter, any run of spaces and tabs.
  static constexpr char spaces = ' ';

  Scanner(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  /// Gives the next row that holds anything. Returns false at the end of the text.
  bool next(Line& line);

 private:
  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  [[nodiscard]] bool ends_cell(char c) const {
    return c == delimiter_ || c == '\n' || (delimiter_ == spaces && c == '\t');
  }
  void skip_blanks();
  bool passes_delimiter();
  std::string_view cell();
  [[nodiscard]] std::string_view trimmed(std::size_t begin, std::size_t end) const;

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
};

}  // namespace weft
