#include "weft/models/data/readers/csv.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/data/cells.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/readers/heading.hpp"
#include "weft/models/data/readers/summaries.hpp"

namespace weft {
namespace {

using Cells = std::vector<std::string_view>;

std::string_view without_lines(std::string_view text, std::size_t count) {
  for (; count > 0 && !text.empty(); --count) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text;
}

class Reader {
 public:
  Reader(Source text, const TableFormat& format)
      : source_(std::make_shared<const Source>(std::move(text))),
        text_(without_lines(source_->text, format.skip)),
        format_(format),
        outline_(text_, format) {}

  Table read() && {
    if (!outline_.sample.empty()) read_rows(Heading(outline_, format_.header));
    if (rows() == 0) throw Error(fmt::format("'{}' has no rows of data", source_->name));
    drop_void_columns();
    return tabulate();
  }

 private:
  [[nodiscard]] std::size_t rows() const { return cells_.empty() ? 0 : cells_[0].size(); }
  [[nodiscard]] Place place(std::string_view cell) const {
    return place_of(source_, static_cast<std::size_t>(cell.data() - source_->text.data()));
  }
  [[nodiscard]] std::string name_of(std::size_t column) const {
    return names_.empty() ? std::to_string(column + 1) : names_[column];
  }

  /// `one` and `many` say what has become of the rows.
  void note(std::size_t count, const char* one, const char* many) {
    if (count > 0) remarks_.notes.push_back(count == 1 ? one : fmt::format(fmt::runtime(many), count));
  }

  void read_rows(const Heading& heading) {
    names_ = heading.names;
    cells_.resize(std::max(outline_.width, names_.size()));
    const auto lines = static_cast<std::size_t>(std::ranges::count(text_, '\n'));
    for (Cells& column : cells_) column.reserve(std::min(lines, text_.size() / cells_.size()) + 1);

    std::size_t repeats = 0;
    std::size_t asides = 0;
    std::vector<Line> undecided;  // part of the table only if more of it follows
    Scanner scanner({heading.end, text_.end()}, outline_.delimiter);
    for (Line line; scanner.next(line);) {
      if (line.cells.size() != outline_.width) outline_.fit(line);
      if (heading.is_repeated_by(line)) {
        ++repeats;
        std::erase_if(undecided, [&](const Line& above) { return !is_kept_empty(above); });
      } else if (outline_.is_comment(line) || is_subtotal(line)) {
        ++asides;
      } else if (line.is_empty() || could_be_footnote(line, !undecided.empty())) {
        undecided.push_back(line);
      } else {
        for (const Line& above : undecided) add(above);
        undecided.clear();
        add(line);
      }
    }
    note(heading.rows_of_units, "the row below the header is taken for units",
         "the {} rows below the header are taken for units and the like");
    note(repeats, "a row that repeats the header is passed over", "{} rows that repeat the header are passed over");
    note(asides, "a comment or subtotal among the data is passed over",
         "{} comments or subtotals among the data are passed over");
    note(passed_over_, "an empty row among the data is passed over", "{} empty rows among the data are passed over");
    finish(undecided);
  }

  [[nodiscard]] bool is_subtotal(const Line& line) const {
    return line.cells[0].size() == 8 && !format_.keeps_rows && is_one_of(line.cells[0], {"subtotal"});
  }

  /// Words that do not fill a row. A spreadsheet pads them with empty cells.
  [[nodiscard]] bool could_be_footnote(const Line& line, bool stands_apart) const {
    if (line.cells.size() != outline_.width) return std::ranges::none_of(line.cells, is_number);
    const std::string_view first = line.cells[0];
    if (!line.cells.back().empty() || line.filled() > 1 || means_missing(first) || is_number(first) || is_date(first))
      return false;
    return !format_.keeps_rows && (stands_apart || outline_.begins_with_values());
  }

  /// Whether it is a row of missing cells. In a single column, "" is how to write one.
  [[nodiscard]] bool is_kept_empty(const Line& line) const {
    return line.is_empty() && !line.is_blank() && (format_.keeps_rows || outline_.width == 1);
  }

  void add(const Line& line) {
    throw_if_cancelled();
    if (line.is_empty()) return add_empty(line);
    const std::size_t count = line.cells.size();
    if (count < outline_.width || count > cells_.size()) return add_ragged(line);
    for (std::size_t n = 0; n < count; ++n) cells_[n].push_back(line.cells[n]);
    pad(count, line.cells.back().substr(line.cells.back().size()));
  }

  void pad(std::size_t first, std::string_view nothing) {
    for (std::size_t n = first; n < cells_.size(); ++n) cells_[n].push_back(nothing);
  }

  void add_empty(const Line& line) {
    const bool is_row = !line.is_blank() || outline_.width == 1;
    if (is_kept_empty(line) || (is_row && format_.keeps_rows)) return pad(0, line.text.substr(0, 0));
    passed_over_ += rows() > 0 ? 1 : 0;
    const bool is_known = !remarks_.gaps.empty() && remarks_.gaps.back() == rows();
    if (is_row && !is_known && !format_.close_gaps) remarks_.gaps.push_back(rows());
  }

  void add_ragged(const Line& line) {
    if (!format_.keeps_rows) {
      throw Error(fmt::format("this row has {} cells, but the table has {} columns", line.cells.size(), cells_.size()),
                  place(line.cells[std::min(line.cells.size() - 1, cells_.size())]),
                  "mend the row; or if the table is misread, give `delimiter` or `skip`");
    }
    ragged_.push_back(rows());
    // A name at its start still says which case it is.
    const bool is_named = !is_number(line.cells[0]) && cells_.size() > 1;
    if (is_named) cells_[0].push_back(line.cells[0]);
    pad(is_named ? 1 : 0, line.text.substr(0, 0));
  }

  /// With the lines below the last row that holds data.
  void finish(const std::vector<Line>& below) {
    const auto footnote = std::ranges::find_if_not(below, &Line::is_empty);
    for (const Line& line : std::span(below.begin(), footnote)) {
      if (is_kept_empty(line)) add(line);
    }
    if (footnote == below.end()) return;
    remarks_.notes.push_back(
        fmt::format("from line {} on, the text is no part of the table", place(footnote->text).line));
  }

  /// Those at the end that are empty, unless the header names them and fits the rows.
  void drop_void_columns() {
    const bool is_header_wide = names_.size() > outline_.width;
    std::vector<std::string> dropped;
    while (cells_.size() > 1 && std::ranges::all_of(cells_.back(), &std::string_view::empty)) {
      if (!names_.empty() && !names_[cells_.size() - 1].empty()) {
        if (!is_header_wide) break;
        dropped.insert(dropped.begin(), names_[cells_.size() - 1]);
      }
      cells_.pop_back();
    }
    if (!dropped.empty())
      remarks_.notes.push_back(fmt::format("the header also names {}, with no cells beneath", listed_names(dropped)));
  }

  /// A column's own cells decide, and else those of the whole table. Empty if they leave it in doubt.
  [[nodiscard]] std::optional<char> decimal_of(const Marks& own, const Marks& all) const {
    if (format_.decimal) return format_.decimal;
    if (own.points + own.commas > 0) return own.commas > own.points ? ',' : '.';
    if (!own.doubtful_commas)
      return own.doubtful_points && (all.commas > 0 || (outline_.delimiter == ';' && all.points == 0))
                 ? std::nullopt
                 : std::optional('.');
    const bool has_commas = all.commas > 0 || outline_.delimiter == ';';
    if (has_commas == (all.points > 0) || own.doubtful_points) return std::nullopt;
    return has_commas ? ',' : '.';
  }

  /// Also takes the guard against formulas off the words.
  static std::vector<double> parse(Cells& cells, char decimal) {
    std::vector<double> numbers;
    numbers.reserve(cells.size());
    for (std::string_view& cell : cells) {
      throw_if_cancelled();
      const double plain = decimal == '.' ? parse_number(cell) : std::nan("");
      numbers.push_back(std::isnan(plain) ? parse_number(cell, decimal) : plain);
      if (cell.starts_with('\'')) cell = unguarded(cell);
    }
    return numbers;
  }

  void drop_summaries(std::vector<std::vector<double>>& numbers) {
    const std::size_t count = count_summaries(cells_, numbers);
    note(count, "the last row is taken for a summary, and left out",
         "the last {} rows are taken for a summary, and left out");
    for (Cells& column : cells_) column.resize(column.size() - count);
    for (std::vector<double>& column : numbers) column.resize(rows());
  }

  Table tabulate() {
    const std::size_t width = cells_.size();
    std::vector<Marks> marks(width);
    Marks all;
    const bool has_commas =
        outline_.delimiter == ';' || text_.find(outline_.delimiter == ',' ? '"' : ',') != std::string_view::npos;
    for (std::size_t n = 0; n < width && has_commas && !format_.decimal; ++n) {
      marks[n].add(cells_[n]);
      (marks[n].commas > marks[n].points ? all.commas : all.points) += std::max(marks[n].commas, marks[n].points);
    }

    std::vector<std::vector<double>> numbers(width);
    constexpr std::size_t worth_threads = 1 << 20;
    parallel_for(width, text_.size() < worth_threads ? 1 : 0, [&](std::size_t n) {
      numbers[n] = parse(cells_[n], decimal_of(marks[n], all).value_or(marks[n].doubtful_commas ? ',' : '.'));
    });
    if (!format_.keeps_rows) drop_summaries(numbers);

    std::vector<Table::Column> columns;
    std::vector<std::string> doubtful;
    for (std::size_t n = 0; n < width; ++n) {
      const bool has_doubtful_marks = !decimal_of(marks[n], all);
      if (has_doubtful_marks) doubtful.push_back(name_of(n));
      // The cases to predict are too few to judge by; the model knows which spellings are its labels.
      columns.emplace_back(name_of(n), std::move(numbers[n]),
                           Table::Column::Text{.cells = std::move(cells_[n]),
                                               .source = source_,
                                               .ragged_rows = ragged_,
                                               .has_doubtful_marks = has_doubtful_marks,
                                               .unifies_case = !format_.keeps_rows});
    }
    if (!doubtful.empty())
      remarks_.notes.push_back(
          fmt::format("{} may have separators of thousands; see `decimal`", listed_names(doubtful)));

    const std::string doubt =
        names_.empty() ? fmt::format(", which has no header of {} cells (see `header` and `delimiter`),", width) : "";
    return format_.applied_to(
        Table(std::move(columns), fmt::format("'{}'{}", source_->name, doubt), std::move(remarks_)));
  }

  std::shared_ptr<const Source> source_;
  std::string_view text_;
  const TableFormat& format_;
  Outline outline_;
  std::vector<std::string> names_;  // empty if there is no header
  std::vector<Cells> cells_;
  std::vector<std::size_t> ragged_;
  std::size_t passed_over_ = 0;
  Table::Remarks remarks_;
};

}  // namespace

Table parse_table(Source text, const TableFormat& format) { return Reader(std::move(text), format).read(); }

}  // namespace weft
