#pragma once

#include <cstdint>

#include "weft/models/data/table.hpp"

namespace weft {

/// How the rows of a table hang together. By default each stands alone.
struct Sequence {
  Sequence(bool one_record = false) : declared(one_record) {}
  /// Rows with the same value in this column are the steps of one record.
  Sequence(std::string record_column) : declared(true), column(std::move(record_column)) {}
  Sequence(const char* record_column) : Sequence(std::string(record_column)) {}

  bool declared;
  std::string column;
  /// The column that tells the time. It orders the steps of a sequence; other rows are held out in stretches of it.
  std::string time;
  /// Of that column from row to row, once a model has been trained on it.
  double step = 0;
};

/// What makes independent rows so alike that testing on one after training on another would flatter a model.
struct Kinship {
  /// Rows with the same values in these columns are held out together.
  std::vector<std::string> related;
  /// Without such columns, rows that agree in these are.
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  /// Rows are held out in stretches of this column.
  std::string time;
};

/// Some rows of a table, with the steps of each record together and in order.
struct Rows {
  static Rows all(const Table& table, const Sequence& sequence);
  /// As records, by their value in `column`; or as one record, if that is empty.
  static Rows labelled(const Table& table, const std::string& column);

  /// The rows that have a value in all of `columns`. Only for independent rows.
  [[nodiscard]] Rows complete_in(const Table& table, const std::vector<std::string>& columns) const;
  /// The same independent rows, in the units that are held out together.
  [[nodiscard]] Rows in_units(const Table& table, const Kinship& kinship) const;

  /// Adds a step to the last record.
  void append(std::size_t row, bool is_scored);

  [[nodiscard]] std::vector<std::span<const std::size_t>> each_record() const;
  /// For each row, how many steps of its record come before it.
  [[nodiscard]] std::vector<std::size_t> steps() const;
  /// Whether position `n` repeats the row before it, to bridge a lost step.
  [[nodiscard]] bool is_bridge(std::size_t n) const { return n > 0 && rows[n] == rows[n - 1]; }
  [[nodiscard]] bool is_scored(std::size_t n) const { return unscored.empty() || !unscored[n]; }
  /// Each row once.
  [[nodiscard]] std::vector<std::size_t> distinct() const;

  /// How many parts can be held out apart.
  [[nodiscard]] std::size_t unit_count() const;
  /// Sets aside a fraction of the rows or, if `amount` is more than 1, about that many. Units are drawn at random;
  /// chronological rows give their end. Returns those kept, then those set aside.
  [[nodiscard]] std::pair<Rows, Rows> split(double amount, std::uint64_t seed,
                                            const char* purpose = "validation") const;
  /// For each row a fold from 0 up to `count`, drawn in the same way. A sequence that is cut into stretches has its
  /// first steps in none (-1), since nothing else can set its start.
  [[nodiscard]] std::vector<double> folds(std::size_t count, std::uint64_t seed) const;

  std::vector<std::size_t> rows;
  /// As in `Data`.
  std::vector<std::size_t> records;
  /// By position, if there are any: lost steps, and the rows after them while the state is wrong.
  std::vector<bool> unscored;
  /// By position, the unit that is held out as a whole, numbered from 0. If empty, each row is one.
  std::vector<std::size_t> units;
  /// The numbers of the units go by time.
  bool is_chronological = false;
  /// Of the time column, if there is one.
  double step = 0;
  /// What the user should know of how they were put in order.
  std::vector<std::string> notes;
};

/// How many rows `Rows::complete_in` leaves out; nothing if there are none.
std::vector<std::string> notes_on_incomplete_rows(const Table& table, const std::vector<std::string>& columns);

}  // namespace weft
