#pragma once

#include <string>
#include <vector>

#include "weft/models/data/table.hpp"

namespace weft {

/// Cells that lie absurdly far from all others of their column, as an instrument's 9.9E+37 or a logger's -9999 does.
/// They stand for a value that is missing, and a single one would decide a fit.
struct WildCells {
  /// With `only_codes`, a lone large value that is no such code is taken for an impulse or a peak.
  WildCells(const Table& table, const std::vector<std::string>& columns, bool only_codes = false);

  /// `table` with those cells made missing. Where they are few, so are the `targets` of their rows, since a row that is
  /// left out does less harm than one that is filled in.
  [[nodiscard]] Table removed_from(Table table, const std::vector<std::string>& targets = {}) const;
  /// Where they are, and what they hold; empty if there are none.
  [[nodiscard]] std::string description() const;
  /// The same, with what becomes of them.
  [[nodiscard]] std::string note() const;

  struct InColumn {
    std::string name;
    std::vector<std::size_t> rows;
    double first_value;
  };
  std::vector<InColumn> found;
};

}  // namespace weft
