#include "weft/models/data/csv.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string.hpp>
#include <fmt/core.h>

#include "weft/graph/parallel.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/outline.hpp"
#include "weft/models/data/summaries.hpp"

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
        outline_(text_, format),
        cells_(outline_.names.size()) {
    if (outline_.has_units) remarks_.notes.emplace_back("the row below the header is taken for units");
  }

  Table read() && {
    read_rows();
    if (rows() == 0) throw Error(fmt::format("'{}' has no rows of data", source_->name));
    const auto is_void = [&](std::size_t n) {
      return outline_.names[n].empty() && std::ranges::all_of(cells_[n], &std::string_view::empty);
    };
    while (cells_.size() > 1 && is_void(cells_.size() - 1)) cells_.pop_back();
    return tabulate();
  }

 private:
  [[nodiscard]] std::size_t rows() const { return cells_.empty() ? 0 : cells_[0].size(); }
  [[nodiscard]] Place place(std::string_view cell) const {
    return place_of(source_, static_cast<std::size_t>(cell.data() - source_->text.data()));
  }

  void read_rows() {
    const std::size_t width = cells_.size();
    const auto lines = static_cast<std::size_t>(std::ranges::count(text_, '\n'));
    for (Cells& column : cells_) column.reserve(std::min(lines, text_.size() / width) + 1);

    Scanner scanner(text_, outline_.delimiter);
    Line line;
    for (std::size_t n = 0; n < outline_.rows_above; ++n) scanner.next(line);
    std::size_t skipped = 0;
    std::size_t asides = 0;
    while (scanner.next(line)) {
      if (line.cells.size() != width) outline_.fit(line);
      if (outline_.is_comment(line) || (line.cells[0].size() == 8 && is_one_of(line.cells[0], {"subtotal"}))) {
        ++asides;
        continue;
      }
      if (line.cells.size() != width) {
        if (is_footnote(line, scanner)) break;
        refuse(line);
      }
      if (rows() > 0) skipped += line.blank_before + line.empty_before;
      const bool follows_gap = line.empty_before > 0 || (width == 1 && line.blank_before > 0);
      if (follows_gap && !format_.close_gaps) remarks_.gaps.push_back(rows());
      for (std::size_t n = 0; n < width; ++n) cells_[n].push_back(line.cells[n]);
    }
    if (asides > 0)
      remarks_.notes.push_back(fmt::format("{} comments or subtotals among the data are passed over", asides));
    if (skipped > 0) remarks_.notes.push_back(fmt::format("{} empty rows among the data are passed over", skipped));
  }

  /// Words below the last row.
  bool is_footnote(Line line, Scanner rest) {
    const std::size_t number = place(line.cells[0]).line;
    do {
      if (line.cells.size() == cells_.size() || std::ranges::any_of(line.cells, is_number)) return false;
    } while (rest.next(line));
    remarks_.notes.push_back(fmt::format("from line {} on, the text is no part of the table", number));
    return true;
  }

  [[noreturn]] void refuse(const Line& line) const {
    throw Error(fmt::format("this row has {} cells, but the table has {} columns", line.cells.size(), cells_.size()),
                place(line.cells[std::min(line.cells.size() - 1, cells_.size())]),
                "mend the row; or if the table is misread, give --delimiter or --skip");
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
      const char decimal = decimal_of(marks[n], all).value_or(marks[n].doubtful_commas ? ',' : '.');
      numbers[n].reserve(rows());
      for (const std::string_view cell : cells_[n]) {
        const double plain = decimal == '.' ? parse_number(cell) : std::nan("");
        numbers[n].push_back(std::isnan(plain) ? parse_number(cell, decimal) : plain);
      }
    });

    if (const std::size_t count = count_summaries(cells_, numbers); count > 0) {
      remarks_.notes.push_back(fmt::format("the last {} taken for a summary, and left out",
                                           count == 1 ? "row is" : fmt::format("{} rows are", count)));
      for (Cells& column : cells_) column.resize(column.size() - count);
      for (std::vector<double>& column : numbers) column.resize(rows());
    }
    for (std::size_t n = 0; n < width; ++n) {
      if (!decimal_of(marks[n], all))
        remarks_.notes.push_back(fmt::format("column {} may have separators of thousands; see --decimal", n + 1));
    }

    const std::string doubt =
        outline_.has_header ? ""
                            : fmt::format(", which has no header of {} cells (see --header and --delimiter),", width);
    Table table({}, fmt::format("'{}'{}", source_->name, doubt), std::move(remarks_));
    for (std::size_t n = 0; n < width; ++n) {
      table.add({outline_.has_header ? boost::replace_all_copy(std::string(outline_.names[n]), "\"\"", "\"")
                                     : std::to_string(n + 1),
                 std::move(numbers[n]), std::move(cells_[n]), source_,
                 decimal_of(marks[n], all)
                     ? ""
                     : "may have separators of thousands; say which mark is decimal, with --decimal"});
    }
    return table.with_missing(format_.markers);
  }

  std::shared_ptr<const Source> source_;
  std::string_view text_;
  const TableFormat& format_;
  Outline outline_;
  std::vector<Cells> cells_;
  Table::Remarks remarks_;
};

}  // namespace

Table parse_table(Source text, const TableFormat& format) { return Reader(std::move(text), format).read(); }

}  // namespace weft
