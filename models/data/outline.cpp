#include "weft/models/data/outline.hpp"

#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

std::vector<Line> first_lines(std::string_view text, char delimiter) {
  constexpr std::size_t sampled = 400;
  std::vector<Line> lines;
  Scanner scanner(text, delimiter);
  for (Line line; lines.size() < sampled && scanner.next(line);) lines.push_back(line);
  return lines;
}

/// The commonest number of cells in the last few lines, which are seldom all footnotes. The earliest wins a tie.
std::size_t usual_width(std::span<const Line> lines) {
  const std::span last = lines.last(std::min<std::size_t>(lines.size(), 7));
  const auto width = [](const Line& line) { return line.cells.size(); };
  const auto votes = [&](const Line& line) { return std::ranges::count(last, width(line), width); };
  return last.empty() ? 0 : width(*std::ranges::max_element(last, {}, votes));
}

/// The first that cuts the rows. Commas come after semicolons, since they may be decimal.
char find_delimiter(std::string_view text, const TableFormat& format) {
  for (const char delimiter : {'\t', ';', '|', ',', Scanner::spaces}) {
    if (delimiter == format.decimal && text.find('"') == std::string_view::npos) continue;
    if (usual_width(first_lines(text, delimiter)) > 1) return delimiter;
  }
  return '\n';
}

bool has_digit(std::string_view cell) { return cell.find_first_of("0123456789") != std::string_view::npos; }
bool has_numbers(const Line& line) { return std::ranges::any_of(line.cells, is_number); }

/// How the numbers of a line compare with those in their columns below.
struct Likeness {
  Likeness(const Line& line, std::span<const Line> below) {
    const auto number = [](std::string_view cell) {
      return std::fmax(parse_number(cell, '.'), parse_number(cell, ','));
    };
    double before = -HUGE_VAL;
    for (std::size_t n = 0; n < line.cells.size(); ++n) {
      const double own = number(line.cells[n]);
      if (std::isnan(own)) continue;
      double least = std::nan("");
      double greatest = least;
      for (const Line& other : below) {
        if (other.cells.size() != line.cells.size()) continue;
        least = std::fmin(least, number(other.cells[n]));
        greatest = std::fmax(greatest, number(other.cells[n]));
      }
      const double size = std::fmax(std::abs(least), std::abs(greatest));
      const bool is_near = std::abs(own - (least + greatest) / 2) <= 1.5 * (greatest - least);
      ++(is_near || (own != std::floor(own) && std::abs(own) <= 10 * size) ? alike : unlike);
      towering += own > 10 * size && own > std::exchange(before, own) ? 1 : 0;
    }
  }

  /// Then it is data, even with a bad cell.
  [[nodiscard]] bool blends_in(const Line& line) const { return unlike == 0 && 2 * alike >= line.cells.size(); }

  std::size_t alike = 0;
  std::size_t unlike = 0;
  std::size_t towering = 0;  // far above their columns, and ascending, as wavelengths are
};

}  // namespace

Outline::Outline(std::string_view text, const TableFormat& format)
    : delimiter(format.delimiter ? *format.delimiter : find_delimiter(text, format)) {
  std::vector<Line> lines = first_lines(text, delimiter);
  names.resize(usual_width(lines));
  if (lines.empty()) return;
  if (delimiter == Scanner::spaces) {
    // A date and its time, or a label of two words, are one cell if the columns stand further apart than that.
    const std::size_t words = names.size();
    std::vector<Line> joined = lines;
    names.clear();
    for (Line& line : joined) fit(line);
    const std::size_t cells = usual_width(joined);
    names.resize(cells > 1 && joined[0].cells.size() == cells && lines[0].cells.size() != words ? cells : words);
  }
  for (Line& line : lines) fit(line);
  survey_columns(lines);
  find_header(lines, format.header);
}

void Outline::fit(Line& line) const {
  std::vector<std::string_view>& cells = line.cells;
  while (cells.size() > std::max<std::size_t>(1, names.size()) && cells.back().empty()) cells.pop_back();
  if (delimiter != Scanner::spaces || cells.size() <= names.size()) return;
  std::vector joined{cells[0]};
  for (const std::string_view cell : cells | std::views::drop(1)) {
    const char* end = joined.back().data() + joined.back().size();
    if (cell.data() == end + 1 && *end == ' ' && !(is_number(joined.back()) && is_number(cell))) {
      joined.back() = {joined.back().data(), joined.back().size() + 1 + cell.size()};
    } else {
      joined.push_back(cell);
    }
  }
  if (names.empty() || joined.size() == names.size()) cells = std::move(joined);
}

/// By the lower half of the last paragraph, so that neither titles nor the header have a vote.
void Outline::survey_columns(std::span<const Line> body) {
  std::vector<const Line*> rows;
  for (const Line& line : body) {
    const bool leaves_enough = body.data() + body.size() - &line > 2;
    if (line.blank_before > 0 && leaves_enough) rows.clear();
    if (line.cells.size() == names.size()) rows.push_back(&line);
  }
  for (std::size_t n = 0; n < names.size(); ++n) {
    std::size_t numbers = 0;
    std::size_t words = 0;
    for (const Line* row : rows | std::views::drop(rows.size() / 2)) {
      if (!means_missing(row->cells[n])) ++(is_number(row->cells[n]) ? numbers : words);
    }
    holds_.push_back(numbers + words == 0 ? Holds::nothing : (numbers >= words ? Holds::numbers : Holds::text));
  }
}

// "#1" may be a label, and "#N/A" is a cell.
bool Outline::is_comment(const Line& line) const {
  const std::string_view first = line.cells[0];
  if (!first.starts_with('#') ||
      (first.size() > 1 && first[1] >= 'A' && first[1] <= 'Z' && line.cells.size() == names.size()))
    return false;
  return line.cells.size() != names.size() || holds_[0] == Holds::numbers || first.starts_with("# ");
}

bool Outline::is_data(const Line& line) const {
  if (line.cells.size() != names.size()) return false;
  bool any = false;
  for (std::size_t n = 0; n < names.size(); ++n) {
    if (holds_[n] != Holds::numbers || means_missing(line.cells[n])) continue;
    if (!is_number(line.cells[n])) return false;
    any = true;
  }
  return any;
}

/// Also brings the line's cells into step with the columns.
bool Outline::could_name_columns(Line& line) const {
  std::vector<std::string_view>& cells = line.cells;
  // NumPy and gnuplot write the header as a comment, and others after a label such as "Data:".
  const bool is_mark = cells[0] == "#" || cells[0] == "%" || cells[0].ends_with(':');
  if (is_mark && cells.size() == names.size() + 1) cells.erase(cells.begin());
  if (cells[0].starts_with("# ") && cells.size() == names.size() && cells.size() > 1) cells[0].remove_prefix(2);
  // R quotes its names, and gives none to the labels of the rows.
  const bool is_quoted = !cells[0].empty() && *(cells[0].data() + cells[0].size()) == '"';
  if (is_quoted && cells.size() + 1 == names.size() && holds_.back() != Holds::nothing && cells.size() > 1)
    cells.insert(cells.begin(), cells[0].substr(0, 0));

  if (cells.size() > names.size() || (names.size() == 1 && cells[0].starts_with('#'))) return false;
  for (std::size_t n = 1; n < names.size(); ++n) {
    if (holds_[n] != Holds::nothing && (n >= cells.size() || cells[n].empty())) return false;
  }
  return true;
}

/// A header may name its columns by numbers, such as wavelengths. Their size, or a column of labels, gives it away.
bool Outline::names_numbered_columns(const Line& line, std::span<const Line> below) const {
  // pandas leaves the corner empty, above rows that it numbers from 0.
  if (line.cells[0].empty() && !below.empty() && below[0].cells[0] == "0") return true;
  const Likeness likeness(line, below);
  if (likeness.blends_in(line)) return false;
  if (names.size() > 2 && likeness.towering == names.size()) return true;
  for (std::size_t n = 0; n < names.size(); ++n) {
    const std::string_view cell = line.cells[n];
    const auto repeats_it = [&](const Line& other) { return n < other.cells.size() && other.cells[n] == cell; };
    const bool stands_out = holds_[n] == Holds::text ? !has_digit(cell) : n == 0 && cell.empty();
    if (stands_out && !below.empty() && std::ranges::none_of(below, repeats_it)) return true;
  }
  return false;
}

bool Outline::gives_units(const Line& line) const {
  constexpr std::size_t longest = 12;
  const auto is_bracketed = [](std::string_view cell) { return cell.starts_with('[') || cell.starts_with('('); };
  if (has_numbers(line) || std::ranges::all_of(line.cells, means_missing)) return false;
  if (std::ranges::any_of(line.cells, is_bracketed)) return true;
  const auto has_letter = [](std::string_view cell) {
    return cell.find_first_not_of("0123456789.,+-<>=~ ") != std::string_view::npos;
  };
  // Words in a single column of numbers could as well be a bad cell.
  std::size_t units = 0;
  for (std::size_t n = 0; n < std::min(names.size(), line.cells.size()); ++n) {
    if (line.cells[n].size() > longest ||
        (has_digit(line.cells[n]) && !has_letter(line.cells[n].substr(0, 1)) && !line.cells[n].starts_with("1/")))
      return false;
    units += holds_[n] == Holds::numbers && !means_missing(line.cells[n]) ? 1 : 0;
  }
  return units > 1 && std::ranges::any_of(line.cells, has_letter);
}

void Outline::find_header(std::span<Line> lines, std::optional<bool> expected) {
  const auto clean = std::ranges::find_if(lines, [&](const Line& line) { return is_data(line); });
  const auto first_clean = static_cast<std::size_t>(clean - lines.begin());

  // Of the lines above that could be the header, one of words beats one with numbers, and so does one after a gap.
  std::optional<std::size_t> header;
  for (std::size_t n = 0; n < first_clean; ++n) {
    if (!could_name_columns(lines[n]) || std::ranges::all_of(lines[n].cells, means_missing)) continue;
    if (expected != true && has_numbers(lines[n]) && Likeness(lines[n], lines.subspan(first_clean)).blends_in(lines[n]))
      continue;
    const bool follows_gap = lines[n].blank_before + lines[n].empty_before > 0 && clean != lines.end();
    const auto is_flawed = [](const Line& line) {
      return has_numbers(line) || line.cells[0].ends_with(':') ||
             std::set(line.cells.begin(), line.cells.end()).size() < line.filled();
    };
    if (!header || (!has_numbers(lines[n]) && (follows_gap || is_flawed(lines[*header])) && !is_flawed(lines[n])))
      header = n;
  }
  if (!header && clean != lines.end() &&
      (expected == true || names_numbered_columns(*clean, lines.subspan(first_clean + 1))))
    header = first_clean;

  has_header = header && expected != false;
  if (!header || !has_header) {
    // A row that is as wide as the table, or holds only numbers, is data however bad.
    const auto is_title = [&](const Line& line) {
      return !std::ranges::all_of(line.cells, is_number) && (line.cells.size() != names.size() || !has_numbers(line));
    };
    for (rows_above = 0; rows_above < header.value_or(first_clean) && is_title(lines[rows_above]);) ++rows_above;
    return;
  }
  std::ranges::copy(lines[*header].cells, names.begin());
  has_units = *header + 1 < first_clean && clean != lines.end() && gives_units(lines[*header + 1]);
  rows_above = *header + (has_units ? 2 : 1);
}

}  // namespace weft
