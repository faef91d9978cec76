#include "weft/models/data/readers/outline.hpp"

#include <ranges>
#include <utility>

#include "weft/models/data/cells.hpp"
#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

using Holds = Outline::Holds;

std::vector<Line> first_lines(std::string_view text, char delimiter) {
  constexpr std::size_t sampled = 400;
  std::vector<Line> lines;
  Scanner scanner(text, delimiter);
  Line::Gap gap{};
  for (Line line; lines.size() < sampled && scanner.next(line);) {
    if (line.is_empty()) {
      gap = std::max(gap, line.is_blank() ? Line::Gap::blank_line : Line::Gap::empty_row);
    } else {
      lines.emplace_back(line).above = std::exchange(gap, {});
    }
  }
  return lines;
}

/// The commonest number of cells in the last few lines, which are seldom all footnotes. The earliest wins a tie.
std::size_t usual_width(std::span<const Line> lines) {
  const std::span last = lines.last(std::min<std::size_t>(lines.size(), 7));
  const auto width = [](const Line& line) { return line.cells.size(); };
  const auto votes = [&](const Line& line) { return std::ranges::count(last, width(line), width); };
  return last.empty() ? 0 : width(*std::ranges::max_element(last, {}, votes));
}

/// Whether it was cut within the quotes of a cell that another delimiter sets apart.
bool is_torn(const Line& line) {
  return std::ranges::any_of(line.cells, [](std::string_view cell) {
    const bool opens = cell.starts_with('"') || cell.find(",\"") != std::string_view::npos;
    return opens && std::ranges::count(cell, '"') % 2 == 1;
  });
}

/// The first that cuts the rows. Commas come after semicolons, since they may be decimal.
char find_delimiter(std::string_view text, const TableFormat& format) {
  for (const char delimiter : {'\t', ';', '|', ',', Scanner::spaces}) {
    if (delimiter == format.decimal && text.find('"') == std::string_view::npos) continue;
    const std::vector<Line> lines = first_lines(text, delimiter);
    if (usual_width(lines) < 2) continue;
    const auto cut = std::ranges::count_if(lines, [](const Line& line) { return line.cells.size() > 1; });
    if (2 * std::ranges::count_if(lines, is_torn) <= cut) return delimiter;
  }
  return '\n';
}

/// By the lower half of the last paragraph, so that neither titles nor the header have a vote.
std::vector<Holds> survey_columns(std::span<const Line> lines, std::size_t width) {
  std::vector<const Line*> rows;
  for (const Line& line : lines) {
    const bool leaves_enough = lines.data() + lines.size() - &line > 2;
    if (line.above == Line::Gap::blank_line && leaves_enough) rows.clear();
    if (line.cells.size() == width) rows.push_back(&line);
  }
  std::vector<Holds> holds;
  for (std::size_t n = 0; n < width; ++n) {
    std::size_t numbers = 0;
    std::size_t words = 0;
    std::size_t dates = 0;
    for (const Line* row : rows | std::views::drop(rows.size() / 2)) {
      const std::string_view cell = row->cells[n];
      if (!means_missing(cell)) ++(is_number(cell) ? numbers : (is_date(cell) ? dates : words));
    }
    if (numbers >= words + dates) {
      holds.push_back(numbers == 0 ? Holds::nothing : Holds::numbers);
    } else {
      holds.push_back(dates > 3 * words ? Holds::dates : Holds::text);
    }
  }
  return holds;
}

}  // namespace

Outline::Outline(std::string_view text, const TableFormat& format)
    : delimiter(format.delimiter ? *format.delimiter : find_delimiter(text, format)),
      keeps_rows(format.keeps_rows),
      sample(first_lines(text, delimiter)),
      width(usual_width(sample)) {
  if (delimiter == Scanner::spaces && !sample.empty()) {
    // A date and its time, or a label of two words, are one cell if the columns stand further apart than that.
    const std::size_t words = std::exchange(width, 0);
    std::vector<Line> joined = sample;
    for (Line& line : joined) fit(line);
    const std::size_t cells = usual_width(joined);
    width = cells > 1 && joined[0].cells.size() == cells && sample[0].cells.size() != words ? cells : words;
  }
  for (Line& line : sample) fit(line);
  holds = survey_columns(sample, width);
}

void Outline::fit(Line& line) const {
  std::vector<std::string_view>& cells = line.cells;
  while (cells.size() > std::max<std::size_t>(1, width) && cells.back().empty()) cells.pop_back();
  if (delimiter != Scanner::spaces || cells.size() <= width) return;
  std::vector joined{cells[0]};
  for (const std::string_view cell : cells | std::views::drop(1)) {
    const char* end = joined.back().data() + joined.back().size();
    if (cell.data() == end + 1 && *end == ' ' && !(is_number(joined.back()) && is_number(cell))) {
      joined.back() = {joined.back().data(), joined.back().size() + 1 + cell.size()};
    } else {
      joined.push_back(cell);
    }
  }
  if (width == 0 || joined.size() == width) cells = std::move(joined);
}

bool Outline::is_comment(const Line& line) const {
  const std::string_view first = line.cells[0];
  if (line.cells.size() != width) return first.starts_with('#') || first.starts_with('%');
  // "#N/A" is a cell, and "#1" may be a label.
  if (!first.starts_with('#') || (first.size() > 1 && first[1] >= 'A' && first[1] <= 'Z')) return false;
  if (!begins_with_values() && (is_quoted(first) || !first.starts_with("# "))) return false;
  const bool is_case =
      std::ranges::any_of(line.cells, is_number) || (!begins_with_values() && width > 1 && line.filled() == 1);
  return !(keeps_rows && is_case);
}

bool Outline::is_data(const Line& line) const {
  if (line.cells.size() != width) return false;
  bool any = false;
  for (std::size_t n = 0; n < width; ++n) {
    const std::string_view cell = line.cells[n];
    if (means_missing(cell)) continue;
    if (holds[n] == Holds::numbers ? !is_number(cell) : holds[n] == Holds::dates && !has_digit(cell)) return false;
    any = any || holds[n] == Holds::numbers;
  }
  return any;
}

}  // namespace weft
