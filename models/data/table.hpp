#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/graph/error.hpp"

namespace weft {

/// Whether a cell is empty, or says NA or the like.
bool means_missing(std::string_view cell);

/// Named columns of equal length. A cell is checked only when it is used, so a column that is not used does no harm.
class Table {
 public:
  class Column {
   public:
    Column(std::string name, std::vector<double> numbers) : name_(std::move(name)), numbers_(std::move(numbers)) {}
    Column(std::string name, const std::vector<std::string>& labels);
    /// `cells` lie within the text of `source`. `numbers` has NaN where a cell is not a number.
    Column(std::string name, std::vector<double> numbers, std::vector<std::string_view> cells,
           std::shared_ptr<const Source> source, std::string problem);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::size_t size() const { return numbers_.size(); }
    /// Whether most cells hold words. Bad cells among numbers, and numbers with a unit, are errors and not categories.
    [[nodiscard]] bool is_text() const;

    /// Whether its words are dates or times of day.
    [[nodiscard]] bool is_dated() const;
    /// Whether the cell is empty, or says NA or the like.
    [[nodiscard]] bool is_missing(std::size_t row) const;
    /// Whether `number` would succeed.
    [[nodiscard]] bool has_number(std::size_t row) const;
    /// Throws, with the cell's place, unless it holds a finite number.
    [[nodiscard]] double number(std::size_t row) const;
    [[nodiscard]] std::vector<double> numbers() const;
    /// Whether `label` would succeed.
    [[nodiscard]] bool has_label(std::size_t row) const {
      return cells_.empty() ? has_number(row) : !cells_[row].empty();
    }
    /// The cell as text. Throws if it is empty.
    [[nodiscard]] std::string label(std::size_t row) const;
    [[nodiscard]] Place place(std::size_t row) const;
    /// Under another name, and so that writing it changes no cell: 007 stays 007.
    [[nodiscard]] Column as_written(std::string name) const;
    /// With the cells of these rows made missing.
    [[nodiscard]] Column without(std::span<const std::size_t> rows) const;

   private:
    friend class Table;
    friend std::string to_csv(const Table& table);
    [[noreturn]] void refuse(std::size_t row) const;

    std::string name_;
    std::vector<double> numbers_;
    bool holds_labels_ = false;
    std::vector<std::string_view> cells_;  // empty for a column that was given as numbers
    std::shared_ptr<const Source> source_;
    std::string problem_;  // why none of its numbers can be trusted
  };

  /// What reading a file has found beside its cells.
  struct Remarks {
    std::vector<std::string> notes;    // for the user
    std::vector<std::size_t> gaps;     // the rows that follow an empty one
    std::vector<std::string> markers;  // that have been made missing cells
  };

  Table() = default;
  /// `origin` names the table in messages.
  explicit Table(std::vector<Column> columns, std::string origin = "the table", Remarks remarks = {});

  void add(Column column);
  /// Adds columns from numbers that are stored a row after another.
  void add(const std::vector<std::string>& names, std::span<const double> by_rows);
  /// Puts `column` in the place of the one with its name.
  void replace(Column column);
  /// These rows, in this order.
  [[nodiscard]] Table only(std::span<const std::size_t> rows) const;
  /// With the cells that equal one of `markers`, as text or as numbers, made missing.
  [[nodiscard]] Table with_missing(const std::vector<std::string>& markers) const;

  [[nodiscard]] const Remarks& remarks() const { return remarks_; }
  [[nodiscard]] std::size_t rows() const { return columns_.empty() ? 0 : columns_[0]->size(); }
  /// Whether all cells of a row are missing.
  [[nodiscard]] bool is_empty(std::size_t row) const {
    return std::ranges::all_of(columns_, [&](const auto& column) { return column->is_missing(row); });
  }
  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(const std::string& name) const { return !named(name).empty(); }
  /// The column of that name or, if there is none, the one that differs from it only in letter case.
  [[nodiscard]] const Column& column(const std::string& name) const;
  /// The names of the columns that `patterns` give, where `*` stands for any text. Each expands in the table's order.
  [[nodiscard]] std::vector<std::string> expand(const std::vector<std::string>& patterns) const;

 private:
  friend std::string to_csv(const Table& table);
  [[nodiscard]] std::vector<const Column*> named(const std::string& name) const;

  std::vector<std::shared_ptr<const Column>> columns_;  // shared, so that a table is cheap to copy
  std::string origin_ = "the table";
  Remarks remarks_;
};

}  // namespace weft
