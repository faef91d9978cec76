#include "weft/models/data/readers/heading.hpp"

#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "weft/models/data/cells.hpp"
#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

using Holds = Outline::Holds;
using Cells = std::vector<std::string_view>;
using Names = std::vector<std::string>;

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

bool occurs_in(std::span<const Line> lines, std::size_t column, std::string_view cell) {
  return std::ranges::any_of(
      lines, [&](const Line& line) { return column < line.cells.size() && line.cells[column] == cell; });
}

bool is_rule(const Line& line) {
  return std::ranges::all_of(line.cells, [](std::string_view cell) {
    return cell.find_first_not_of("-=_:+* ") == std::string_view::npos || cell == "–" || cell == "—";
  });
}

/// Single letters are as often names, so they count only if all cells are units.
bool looks_like_units(const Line& line) {
  const auto is_clear = [](std::string_view cell) { return cell.size() > 1 && is_unit(cell); };
  return std::cmp_equal(std::ranges::count_if(line.cells, is_unit), line.filled()) ||
         std::cmp_greater_equal(2 * std::ranges::count_if(line.cells, is_clear), line.filled());
}

/// Such as "time,1,2,4".
bool numbers_channels(const Line& line) {
  constexpr double skipped = 4;
  double before = -1;
  for (const std::string_view cell : line.cells | std::views::drop(1)) {
    if (cell.empty()) continue;
    const double number = parse_number(cell);
    if (cell.find('.') != std::string_view::npos || std::isnan(number) || number <= before ||
        number > before + 1 + skipped)
      return false;
    before = number;
  }
  return before > 0 && !line.cells[0].empty() && !has_digit(line.cells[0]);
}

/// For each name, whether another column has it too.
std::vector<bool> find_shared(const Names& names) {
  std::map<std::string_view, std::size_t> counts;
  for (const std::string& name : names) ++counts[name];
  std::vector<bool> shared;
  for (const std::string& name : names) shared.push_back(!name.empty() && counts[name] > 1);
  return shared;
}

bool has_repeats(const Names& names) { return std::ranges::count(find_shared(names), true) != 0; }

std::string name_in(std::string_view cell) { return text_of_cell(unguarded(cell)); }

/// Fills in missing names from the row above and, if some are alike, puts the name of its group before each. A group
/// may be named only over its first column.
void stack(Names& names, const Line& above) {
  const std::vector<bool> shared = find_shared(names);
  const bool needs_groups = std::ranges::count(shared, true) != 0;
  std::string group;
  for (std::size_t n = 0; n < names.size(); ++n) {
    const std::string own = name_in(above.cells[n]);
    if (!own.empty()) group = own;
    if (names[n].empty()) {
      names[n] = own;
    } else if (needs_groups && !group.empty() && (shared[n] || !own.empty()) && names[n] != group) {
      names[n].insert(0, group + ' ');
    }
  }
}

/// What speaks against taking a line for the header, from the least to the most.
enum class Doubt : std::uint8_t { none, slight, units, repeats, setting };

struct Header {
  std::size_t top;  // the first of its lines
  std::size_t last;
  Names names;
  Doubt doubt = Doubt::none;
};

/// Weighs the lines above the first that is clearly data.
class Search {
 public:
  Search(const Outline& outline, std::optional<bool> expected)
      : outline_(outline), lines_(outline.sample), expected_(expected) {
    const auto clean = std::ranges::find_if(lines_, [&](const Line& line) { return outline.is_data(line); });
    above_ = {lines_.begin(), clean};
    data_ = {clean, lines_.end()};
  }

  [[nodiscard]] std::optional<Header> header() const {
    std::optional<Header> best;
    // In a table of text alone, nothing tells a later row from the header.
    for (std::size_t n = 0; n < above_.size(); ++n) {
      if (data_.empty() && best && best->doubt < Doubt::repeats) break;
      std::optional<Header> next = header_ending_at(n);
      if (next && (!best || displaces(*next, *best))) best = std::move(next);
    }
    if (best || data_.empty() || (expected_ != true && !names_numbered_columns(data_[0], data_.subspan(1))))
      return best;
    return Header{above_.size(), above_.size(), names_in(data_[0].cells)};
  }

  /// How many lines from `first` on describe the columns. A setting such as "Range,10,10" could be a row with a bad
  /// cell, so it counts only beside another such line.
  [[nodiscard]] std::size_t count_annotations(std::size_t first) const {
    std::size_t end = first;
    for (std::size_t n = first; n < above_.size(); ++n) {
      const bool follows_one = end > first;
      if (!annotates(n, follows_one)) {
        if (!has_key(lines_[n])) break;
        if (!follows_one || Likeness(lines_[n], data_).blends_in(lines_[n])) continue;
      }
      end = n + 1;
    }
    return end - first;
  }

  /// Where there is no header. A row that is as wide as the table, or holds only numbers, is data however bad.
  [[nodiscard]] std::size_t count_titles() const {
    const auto is_title = [&](const Line& line) {
      return !std::ranges::all_of(line.cells, is_number) && (line.cells.size() != outline_.width || !has_numbers(line));
    };
    return static_cast<std::size_t>(std::ranges::find_if_not(above_, is_title) - above_.begin());
  }

 private:
  /// Over the columns that hold anything; settings may stand beside them.
  [[nodiscard]] bool has_numbers(const Line& line) const {
    for (std::size_t n = 0; n < std::min(outline_.width, line.cells.size()); ++n) {
      if (outline_.holds[n] != Holds::nothing && is_number(line.cells[n])) return true;
    }
    return false;
  }

  /// Whether line `n` describes the columns, as a row of units does, and is no row of data with bad cells.
  [[nodiscard]] bool annotates(std::size_t n, bool follows_one = false) const {
    if (n >= above_.size() || data_.empty()) return false;
    const Line& line = lines_[n];
    if (is_rule(line) || outline_.is_comment(line)) return true;
    std::size_t units = 0;
    std::size_t words = 0;
    std::size_t ones = 0;  // the unit of a ratio
    bool has_values = false;
    bool has_misfit = false;  // a word among numbers
    for (std::size_t column = 0; column < std::min(outline_.width, line.cells.size()); ++column) {
      const std::string_view cell = line.cells[column];
      if (outline_.holds[column] == Holds::nothing || means_missing(cell)) continue;
      if (is_unit(cell) && (outline_.holds[column] == Holds::numbers || cell.find_first_of("[(") == 0)) {
        ++units;
      } else if (outline_.holds[column] != Holds::numbers) {
        has_values = has_values || has_digit(cell) || occurs_in(data_, column, cell);
        // A new word stands out among dates, or among labels that repeat.
        const bool repeat = occurs_in(data_.subspan(1), column, data_[0].cells[column]);
        words += outline_.holds[column] == Holds::dates || repeat ? 1 : 0;
      } else if (is_number(cell)) {
        if (cell != "1") return false;
        ++ones;
      } else {
        ++words;
        has_misfit = true;
        has_values = has_values || is_spreadsheet_error(cell) || cell.find_first_of("0123456789.+<>~") == 0 ||
                     (cell.starts_with('-') && has_digit(cell));
      }
    }
    // A word in a single column of numbers could as well be a bad cell.
    return units > ones || (has_misfit && words > (follows_one ? 0U : 1U) && ones == 0 && !has_values);
  }

  /// Whether it begins with a word where the rows have a number or a date.
  [[nodiscard]] bool has_key(const Line& line) const {
    const std::string_view first = line.cells[0];
    return outline_.begins_with_values() && !has_digit(first) && !means_missing(first) && !is_spreadsheet_error(first);
  }

  [[nodiscard]] bool has_holes(const Names& names) const {
    for (std::size_t n = 1; n < outline_.width; ++n) {
      if (outline_.holds[n] != Holds::nothing && names[n].empty()) return true;
    }
    return false;
  }

  [[nodiscard]] Names names_in(const Cells& cells) const {
    Names names(std::max(outline_.width, cells.size()));
    std::ranges::transform(cells, names.begin(), name_in);
    return names;
  }

  /// The sign that makes line `n` a comment, with the spaces after it. The % of "% fat" is part of a name, so a sign
  /// needs other lines that begin with it, unless it is "# " or stands apart like a cell.
  [[nodiscard]] std::string_view mark_of(std::size_t n) const {
    const std::string_view first = lines_[n].cells[0];
    if (first.find_first_of("#%!;/*") != 0 || is_quoted(first)) return {};
    const std::string_view mark = first.substr(0, first.find_first_not_of(std::string{first[0], ' '}));
    const auto has_it = [&](const Line& line) { return line.text.starts_with(first[0]); };
    const bool stands_apart = mark == first
                                  ? lines_[n].cells.size() > outline_.width || outline_.delimiter == Scanner::spaces
                                  : mark.ends_with(' ') && (first[0] == '#' || outline_.delimiter == Scanner::spaces);
    return stands_apart || (!data_.empty() && std::ranges::count_if(above_, has_it) > 1) ? mark : std::string_view();
  }

  /// The cells of line `n`, in step with the columns.
  [[nodiscard]] Line aligned(std::size_t n) const {
    Line line = lines_[n];
    Cells& cells = line.cells;
    // NumPy and gnuplot write the header as a comment, and others after a label such as "Data:".
    cells[0].remove_prefix(mark_of(n).size());
    const bool is_mark = cells[0].empty() ? !mark_of(n).empty() : cells[0].ends_with(':');
    if (is_mark && cells.size() == outline_.width + 1) cells.erase(cells.begin());
    // R quotes its names, and gives none to the labels of the rows.
    if (is_quoted(cells[0]) && cells.size() > 1 && cells.size() + 1 == outline_.width &&
        outline_.holds.back() != Holds::nothing)
      cells.insert(cells.begin(), cells[0].substr(0, 0));
    return line;
  }

  /// Adds the rows above for as long as names are missing or alike.
  [[nodiscard]] Header stacked(const Header& plain) const {
    Header header = plain;
    const auto is_wanting = [&] { return has_repeats(header.names) || has_holes(header.names); };
    while ((is_wanting() || header.names[0].empty()) && header.top > 0 && lines_[header.top].above == Line::Gap::none) {
      Line above = aligned(header.top - 1);
      if (has_repeats(header.names) && above.cells.size() < outline_.width) above.cells.resize(outline_.width);
      if (above.cells.size() != header.names.size() || above.cells[0].ends_with(':') || has_numbers(above) ||
          (!has_repeats(header.names) && above.filled() < 2))
        break;
      stack(header.names, above);
      --header.top;
    }
    return is_wanting() ? plain : header;
  }

  [[nodiscard]] std::optional<Header> header_ending_at(std::size_t n) const {
    const Line line = aligned(n);
    const bool is_commented = !mark_of(n).empty();
    const bool is_wide = line.cells.size() > outline_.width;
    if (std::ranges::all_of(line.cells, means_missing) || is_rule(line) || (is_commented && outline_.width == 1))
      return std::nullopt;
    // Between spaces, a name too many is more likely one of two words.
    if (is_wide && (is_commented || outline_.delimiter == Scanner::spaces || expected_ == false)) return std::nullopt;
    if (expected_ != true && has_numbers(line) && !numbers_channels(line) && Likeness(line, data_).blends_in(line))
      return std::nullopt;

    Header header{n, n, names_in(line.cells)};
    if (line.cells.size() == outline_.width && line.filled() > 1 && !has_numbers(line)) header = stacked(header);
    if (has_holes(header.names)) return std::nullopt;

    if (line.cells[0].ends_with(':') || (has_numbers(line) && !(numbers_channels(line) && annotates(n + 1)))) {
      header.doubt = Doubt::setting;
    } else if (has_repeats(header.names)) {
      header.doubt = Doubt::repeats;
    } else if (looks_like_units(line)) {
      header.doubt = Doubt::units;
    } else if (is_commented || is_wide || header.top < n || has_numbers(line) ||
               line.cells.back().find(':') != std::string_view::npos) {
      header.doubt = Doubt::slight;
    }
    return header;
  }

  /// Whether `later` is the header, and not a row that describes the columns which `earlier` names.
  [[nodiscard]] bool displaces(const Header& later, const Header& earlier) const {
    if (later.doubt >= Doubt::repeats) return later.doubt < earlier.doubt;
    for (std::size_t n = earlier.last + 1; n <= later.last && !data_.empty(); ++n) {
      if (lines_[n].above != Line::Gap::none) return true;
      // A setting in between parts the two, unless a wider table goes on to give its units.
      const bool is_setting = n < later.last && has_key(lines_[n]) && !annotates(n, n > earlier.last + 1);
      if (is_setting && (later.doubt != Doubt::units || outline_.width == 2)) return true;
    }
    const bool is_stacked = later.top < later.last;
    if (later.doubt == Doubt::units)
      return earlier.doubt == Doubt::setting || (is_stacked && earlier.doubt == Doubt::repeats);
    if (later.doubt < earlier.doubt) return earlier.doubt != Doubt::units || earlier.last > 0;
    if (is_stacked) return false;
    return (later.doubt == Doubt::slight && earlier.doubt == Doubt::slight) || ends_list_of_settings(later.last);
  }

  /// Above two columns, lines such as "Operator,Smith" look like headers. Of several in a row, the last is one.
  [[nodiscard]] bool ends_list_of_settings(std::size_t n) const {
    const auto is_pair = [](const Line& line) { return line.filled() == 2 && !is_unit(line.cells[0]); };
    return outline_.width == 2 && n >= 2 && has_key(lines_[n]) && !has_numbers(lines_[n]) &&
           std::ranges::all_of(lines_.subspan(n - 2, 3), is_pair);
  }

  /// A header may name its columns by numbers, such as wavelengths. Their size, or a column of labels, gives it away.
  [[nodiscard]] bool names_numbered_columns(const Line& line, std::span<const Line> below) const {
    const auto is_quoted_throughout = [](const Line& any) { return std::ranges::all_of(any.cells, is_quoted); };
    if (!below.empty() && is_quoted_throughout(line) && std::ranges::all_of(line.cells, is_number) &&
        !is_quoted_throughout(below[0]) &&
        std::ranges::all_of(line.cells, [](std::string_view cell) { return cell.find(',') == std::string_view::npos; }))
      return true;
    // pandas leaves the corner empty, above rows that it numbers from 0.
    if (line.cells[0].empty() && !below.empty() && below[0].cells[0] == "0") return true;
    const Likeness likeness(line, below);
    if (likeness.blends_in(line)) return false;
    if (outline_.width > 2 && likeness.towering == outline_.width) return true;
    for (std::size_t n = 0; n < outline_.width; ++n) {
      const std::string_view cell = line.cells[n];
      const bool stands_out = outline_.holds[n] == Holds::text ? !has_digit(cell) : n == 0 && cell.empty();
      if (stands_out && !below.empty() && !occurs_in(below, n, cell)) return true;
    }
    return false;
  }

  const Outline& outline_;
  std::span<const Line> lines_;
  std::optional<bool> expected_;
  std::span<const Line> above_;
  std::span<const Line> data_;
};

}  // namespace

Heading::Heading(const Outline& outline, std::optional<bool> has_header) : outline_(outline) {
  const Search search(outline, has_header);
  std::optional<Header> header = search.header();
  if (!header || has_header == false) {
    titles_ = std::min(search.count_titles(), header ? header->last : outline.sample.size());
    lines_ = std::span(outline.sample).first(titles_);
    end = titles_ < outline.sample.size() ? outline.sample[titles_].text.begin() : outline.sample.back().text.end();
    return;
  }
  names = std::move(header->names);
  titles_ = header->top;
  rows_of_units = search.count_annotations(header->last + 1);
  lines_ = std::span(outline.sample).first(header->last + 1 + rows_of_units);
  end = lines_.back().text.end();
}

bool Heading::is_repeated_by(const Line& line) const {
  const std::string_view first = line.cells[0];
  return std::ranges::any_of(lines_, [&](const Line& own) {
    if (own.cells[0] != first) return false;
    // A title may give another value this time. Other names or units would make it another table.
    const bool is_title = &own < lines_.data() + titles_;
    if (is_title && outline_.begins_with_values() && !is_number(first) && !is_date(first) && !means_missing(first))
      return true;
    const auto is_value = [](std::string_view cell) { return is_number(cell) || means_missing(cell) || cell == "-"; };
    const bool could_be_data = std::ranges::all_of(line.cells, is_value) && !is_rule(line);
    return own.cells == line.cells && !could_be_data;
  });
}

}  // namespace weft
