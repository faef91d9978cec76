#include "weft/models/data/csv.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "weft/models/data/files.hpp"

namespace weft {
namespace {

using Cells = std::vector<std::string_view>;

constexpr char spaces = ' ';  // as a delimiter, any run of spaces and tabs

/// Cuts text into rows of cells, without their quotes and the blanks around them.
class Scanner {
 public:
  Scanner(const Source& source, char delimiter) : text_(source.text), delimiter_(delimiter) {}

  /// Skips rows that hold nothing. Returns false at the end of the text.
  bool next(Cells& cells) {
    while (at_ < text_.size()) {
      cells.clear();
      do {
        cells.push_back(cell());
      } while (passes_delimiter());
      ++at_;
      if (!std::ranges::all_of(cells, &std::string_view::empty)) return true;
    }
    return false;
  }

 private:
  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  [[nodiscard]] static bool is_blank(char c) { return c == ' ' || c == '\t'; }
  [[nodiscard]] bool ends_cell(char c) const {
    return c == delimiter_ || c == '\n' || (delimiter_ == spaces && c == '\t');
  }

  void skip_blanks() {
    while (is_blank(peek()) && (delimiter_ == spaces || peek() != delimiter_)) ++at_;
  }

  bool passes_delimiter() {
    skip_blanks();
    if (peek() == '\n') return false;
    if (delimiter_ != spaces) ++at_;
    return true;
  }

  std::string_view cell() {
    skip_blanks();
    const std::size_t begin = at_;
    if (peek() == '"') {
      std::size_t close = text_.find('"', begin + 1);
      while (close < text_.size() - 1 && text_[close + 1] == '"') close = text_.find('"', close + 2);
      if (close != std::string_view::npos) {
        at_ = close + 1;
        skip_blanks();
        if (delimiter_ == spaces || ends_cell(peek())) return trimmed(begin + 1, close);
        at_ = begin;  // the quote was only a part of the cell
      }
    }
    while (!ends_cell(peek())) ++at_;
    return trimmed(begin, at_);
  }

  [[nodiscard]] std::string_view trimmed(std::size_t begin, std::size_t end) const {
    while (begin < end && is_blank(text_[begin])) ++begin;
    while (begin < end && is_blank(text_[end - 1])) --end;
    return text_.substr(begin, end - begin);
  }

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
};

/// NaN unless the whole cell is a number.
double parse_plain(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  return error == std::errc() && end == cell.data() + cell.size() ? number : std::nan("");
}

double parse_number(std::string_view cell) {
  const double number = parse_plain(cell);
  if (!std::isnan(number) || cell.find(',') == std::string_view::npos) return number;
  return parse_plain(boost::replace_first_copy(std::string(cell), ",", "."));
}

bool is_number_with(char mark, std::string_view cell) {
  return cell.find(mark) != std::string_view::npos && !std::isnan(parse_number(cell));
}

/// What the numbers of a column show of one of the two marks.
struct Marks {
  Marks(const Cells& cells, char mark) {
    for (const std::string_view cell : cells) {
      if (!is_number_with(mark, cell)) continue;
      const std::size_t at = cell.find(mark);
      are_used = true;
      are_decimal = are_decimal || cell.size() != at + 4 || at > 4 || cell.starts_with('0') || cell.starts_with("-0");
      if (are_decimal) return;
    }
  }

  bool are_used = false;
  bool are_decimal = false;  // somewhere they could not be separating thousands
};

/// For each column, whether its commas or points could as well be separators of thousands.
std::vector<bool> find_doubtful(const std::vector<Cells>& columns, char delimiter) {
  std::vector<Marks> commas;
  for (const Cells& cells : columns) commas.emplace_back(cells, ',');
  const bool has_decimal_commas = std::ranges::any_of(commas, &Marks::are_decimal);
  std::vector<bool> doubtful;
  for (std::size_t n = 0; n < columns.size(); ++n) {
    const Marks points(columns[n], '.');
    doubtful.push_back(commas[n].are_used ? points.are_used || (delimiter != ';' && !commas[n].are_decimal)
                                          : has_decimal_commas && points.are_used && !points.are_decimal);
  }
  return doubtful;
}

struct Dialect {
  char delimiter = '\n';
  std::size_t filled = 1;  // cells in a typical row
};

std::size_t count_filled(const Cells& cells) {
  return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, std::string_view()));
}

/// The first delimiter that cuts most of the first rows into the same number of cells.
Dialect find_dialect(const Source& source) {
  constexpr std::size_t sampled_rows = 200;
  for (const char delimiter : {'\t', ';', ',', spaces}) {
    Scanner scanner(source, delimiter);
    std::map<std::size_t, std::size_t, std::greater<>> rows_by_filled;
    std::size_t rows = 0;
    std::size_t cut = 0;
    for (Cells cells; rows < sampled_rows && scanner.next(cells); ++rows) {
      ++rows_by_filled[count_filled(cells)];
      cut += cells.size() > 1 ? 1 : 0;
    }
    if (2 * cut <= rows) continue;
    return {delimiter, std::ranges::max_element(rows_by_filled, {}, [](auto entry) { return entry.second; })->first};
  }
  return {};
}

/// A header may leave its first cell empty, over the row labels. A title has fewer cells than the rows below it.
bool is_title(const Cells& cells, const Dialect& dialect) {
  const bool has_numbers = std::ranges::any_of(cells, [](auto cell) { return !std::isnan(parse_number(cell)); });
  if (cells[0].starts_with('#') && cells.size() != dialect.filled) return true;
  return count_filled(cells) + (cells[0].empty() ? 1 : 0) < dialect.filled && !has_numbers;
}

/// NumPy and gnuplot write the header as a comment.
void drop_comment_mark(Cells& cells, const Dialect& dialect) {
  if (cells[0] == "#" && cells.size() == dialect.filled + 1) cells.erase(cells.begin());
  if (cells[0].starts_with("# ") && cells.size() == dialect.filled && cells.size() > 1) cells[0].remove_prefix(2);
}

void append_text(std::string& out, std::string text) {
  if (text.find_first_of("=+-@\t") == 0 && std::isnan(parse_plain(text))) text.insert(0, "'");
  const bool needs_quotes = text.find_first_of(",;\"\t\n") != std::string::npos;
  out += needs_quotes ? '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"' : text;
}

}  // namespace

Table read_table(const std::filesystem::path& path) {
  const auto source = std::make_shared<const Source>(read_text(path));
  const Dialect dialect = find_dialect(*source);
  Scanner scanner(*source, dialect.delimiter);
  Cells row;
  bool more = scanner.next(row);
  for (; more; more = scanner.next(row)) {
    drop_comment_mark(row, dialect);
    if (!is_title(row, dialect)) break;
  }

  const bool has_header =
      std::ranges::any_of(row, [](auto cell) { return !cell.empty() && std::isnan(parse_number(cell)); });
  std::vector<std::string> names;
  for (const std::string_view cell : row) {
    names.push_back(has_header ? boost::replace_all_copy(std::string(cell), "\"\"", "\"")
                               : std::to_string(names.size() + 1));
  }
  std::size_t width = names.size();
  while (width > 0 && row[width - 1].empty()) --width;
  if (more && has_header) more = scanner.next(row);
  if (!more) throw Error(fmt::format("'{}' has no rows of data", path.string()));

  const auto lines = static_cast<std::size_t>(std::ranges::count(source->text, '\n'));
  const std::size_t expected = std::min(lines, source->text.size() / width) + 1;
  std::vector<Cells> cells(width);
  std::vector<std::vector<double>> numbers(width);
  for (std::size_t n = 0; n < width; ++n) {
    cells[n].reserve(expected);
    numbers[n].reserve(expected);
  }
  for (; more; more = scanner.next(row)) {
    while (row.size() > std::max(width, names.size()) && row.back().empty()) row.pop_back();
    if (row.size() < width || row.size() > names.size()) {
      const std::string_view last = row[std::min(row.size() - 1, width)];
      throw Error(fmt::format("this row has {} cells, but the table has {} columns", row.size(), width),
                  place_of(source, static_cast<std::size_t>(last.data() - source->text.data())));
    }
    for (std::size_t n = 0; n < width; ++n) {
      cells[n].push_back(row[n]);
      numbers[n].push_back(parse_number(row[n]));
    }
  }

  Table table({}, fmt::format("'{}'{}", path.string(),
                              has_header ? "" : fmt::format(", which has no header of {} cells,", width)));
  const bool commas_in_cells = source->text.find(dialect.delimiter == ',' ? '"' : ',') != std::string::npos;
  const std::vector<bool> doubtful =
      commas_in_cells ? find_doubtful(cells, dialect.delimiter) : std::vector<bool>(width);
  for (std::size_t n = 0; n < width; ++n) {
    table.add({names[n], std::move(numbers[n]), std::move(cells[n]), source,
               doubtful[n] ? "may have separators of thousands; save it without them, and with decimal points" : ""});
  }
  return table;
}

std::string to_csv(const Table& table) {
  std::string out;
  for (const auto& column : table.columns_) {
    append_text(out, column->name());
    out += column == table.columns_.back() ? '\n' : ',';
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const auto& column : table.columns_) {
      if (column->cells_.empty() || !std::isnan(column->numbers_[row])) {
        std::array<char, 32> digits{};
        out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), column->numbers_[row]).ptr);
      } else if (!column->cells_[row].empty()) {
        append_text(out, column->label(row));
      }
      out += column == table.columns_.back() ? '\n' : ',';
    }
  }
  return out;
}

}  // namespace weft
