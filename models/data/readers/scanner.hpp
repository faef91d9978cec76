#pragma once

// Private to data/.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace weft {

/// One row of a text, as cells without their quotes and the blanks around them.
struct Line {
  [[nodiscard]] std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, std::string_view()));
  }
  [[nodiscard]] bool is_empty() const { return std::ranges::all_of(cells, &std::string_view::empty); }
  /// Empty, without so much as a delimiter or quotes.
  [[nodiscard]] bool is_blank() const {
    return cells.size() == 1 && text.find_first_not_of(" \t\n") == std::string_view::npos;
  }

  enum class Gap : std::uint8_t { none, empty_row, blank_line };

  std::vector<std::string_view> cells;
  std::string_view text;  // with its line end
  Gap above = Gap::none;  // known only in a sample, which leaves empty lines out
};

/// Of a cell that a `Scanner` gave, from text that ends with a zero byte.
inline bool is_quoted(std::string_view cell) { return !cell.empty() && *(cell.data() + cell.size()) == '"'; }

/// Cuts text into rows of cells. A copy goes on from the same place.
class Scanner {
 public:
  /// As a delimiter, any run of spaces and tabs.
  static constexpr char spaces = ' ';

  Scanner(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  /// Returns false at the end of the text.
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
