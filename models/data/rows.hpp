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
};

/// Some rows of a table, with the steps of each record together and in order.
struct Rows {
  static Rows all(const Table& table, const Sequence& sequence);

  /// The rows that have a value in all of `columns`. Only for independent rows.
  [[nodiscard]] Rows complete_in(const Table& table, const std::vector<std::string>& columns) const;
  /// The same independent rows, with those that share a value of `column` together as records.
  [[nodiscard]] Rows gathered_by(const Table::Column& column) const;

  /// For each row, how many steps of its record come before it.
  [[nodiscard]] std::vector<std::size_t> steps() const;

  /// Sets aside a fraction of the rows or, if `amount` is more than 1, that many. Independent rows and whole records
  /// are drawn at random; a single record gives its end. Returns those kept, then those set aside.
  [[nodiscard]] std::pair<Rows, Rows> split(double amount, std::uint64_t seed,
                                            const char* purpose = "validation") const;

  /// For each row a fold from 0 up to `count`, drawn in the same way. A single record is cut into stretches, but its
  /// first steps are in none (-1), since nothing else can set its start.
  [[nodiscard]] std::vector<double> folds(std::size_t count, std::uint64_t seed) const;

  std::vector<std::size_t> rows;
  /// As in `Data`.
  std::vector<std::size_t> records;
};

}  // namespace weft
