#include "weft/models/data/readers/scanner.hpp"

namespace weft {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

}  // namespace

bool Scanner::next(Line& line) {
  if (at_ >= text_.size()) return false;
  const std::size_t begin = at_;
  line.cells.clear();
  do {
    line.cells.push_back(cell());
  } while (passes_delimiter());
  line.text = text_.substr(begin, ++at_ - begin);
  return true;
}

inline void Scanner::skip_blanks() {
  while (is_blank(peek()) && (delimiter_ == spaces || peek() != delimiter_)) ++at_;
}

inline bool Scanner::passes_delimiter() {
  skip_blanks();
  if (peek() == '\n') return false;
  if (delimiter_ != spaces) ++at_;
  return true;
}

inline std::string_view Scanner::cell() {
  skip_blanks();
  const std::size_t begin = at_;
  if (peek() == '"') {
    std::size_t close = text_.find('"', begin + 1);
    while (close < text_.size() - 1 && text_[close + 1] == '"') close = text_.find('"', close + 2);
    if (close != std::string_view::npos) {
      at_ = close + 1;
      const bool is_followed_by_blank = is_blank(peek());
      skip_blanks();
      if (ends_cell(peek()) || (delimiter_ == spaces && is_followed_by_blank)) return trimmed(begin + 1, close);
      at_ = begin;  // the quote was only a part of the cell
    }
  }
  while (!ends_cell(peek())) ++at_;
  return trimmed(begin, at_);
}

inline std::string_view Scanner::trimmed(std::size_t begin, std::size_t end) const {
  while (begin < end && is_blank(text_[begin])) ++begin;
  while (begin < end && is_blank(text_[end - 1])) --end;
  return text_.substr(begin, end - begin);
}

}  // namespace weft
