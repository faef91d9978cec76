#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/graph/ir/error.hpp"

namespace weft {

/// Whether a cell is empty, or says NA or the like.
bool means_missing(std::string_view cell);

/// Named columns of equal length. A cell is checked only when it is used, so a column that is not used does no harm.
class Table {
 public:
  class Column {
   public:
    /// A column as a file has it.
    struct Text {
      std::vector<std::string_view> cells;  // within the text of `source`
      std::shared_ptr<const Source> source;
      std::vector<std::size_t> ragged_rows;  // in order; they have too few or too many cells to tell which is whose
      bool has_doubtful_marks = false;       // as in 1,200, so that none of its numbers can be trusted
      bool unifies_case = false;
    };

    Column(std::string name, std::vector<double> numbers) : name_(std::move(name)), numbers_(std::move(numbers)) {}
    Column(std::string name, const std::vector<std::string>& labels);
    /// `numbers` has NaN where a cell is not a number.
    Column(std::string name, std::vector<double> numbers, Text text);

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
    [[nodiscard]] bool has_label(std::size_t row) const;
    /// The cell as text, with plain spaces. Throws if it is empty.
    [[nodiscard]] std::string spelling(std::size_t row) const;
    /// The same in the column's usual letter case, where the file shows that case means nothing.
    [[nodiscard]] std::string label(std::size_t row) const;
    [[nodiscard]] Place place(std::size_t row) const;
    [[nodiscard]] Column renamed(std::string name) const;
    /// With the cells of these rows made missing.
    [[nodiscard]] Column without(std::span<const std::size_t> rows) const;
    /// Its numbers will be written as the file has them, since 1.10 may be another specimen than 1.1.
    [[nodiscard]] Column verbatim() const;
    /// As text, whatever its cells look like.
    [[nodiscard]] Column as_labels() const;

   private:
    friend class Table;
    friend std::string to_csv(const Table& table);
    enum class Kind : std::uint8_t { by_its_cells, text, labels };  // text may still be dates
    struct Spellings;

    [[nodiscard]] Column only(std::span<const std::size_t> rows) const;
    [[nodiscard]] bool is_ragged(std::size_t row) const;
    [[nodiscard]] const Spellings& spellings() const;
    [[nodiscard]] std::string remedy_for(std::string_view cell) const;
    [[noreturn]] void refuse(std::size_t row) const;

    std::string name_;
    std::vector<double> numbers_;
    Kind kind_ = Kind::by_its_cells;
    bool is_verbatim_ = false;
    Text text_;                             // without cells for a column that was given as numbers
    std::shared_ptr<Spellings> spellings_;  // found on first use, and shared with parts of the column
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
  [[nodiscard]] bool is_empty(std::size_t row) const;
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
