#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace weft {

/// Numbers for a graph's inputs.
struct Data {
  /// By input name, a row after another.
  std::map<std::string, std::vector<double>> inputs;
  /// The lengths of the records that the rows form, in order. Empty if the rows are independent.
  std::vector<std::size_t> records;
};

/// The rows that a run visits, in order. Record r consists of rows[starts[r]] up to, but not including,
/// rows[starts[r + 1]]. An independent row is a record of one step.
struct Order {
  /// `row_count` rows as they stand, cut into `records` as in `Data`.
  static Order natural(std::size_t row_count, const std::vector<std::size_t>& records);

  [[nodiscard]] std::size_t records() const { return starts.size() - 1; }
  [[nodiscard]] std::size_t length(std::size_t record) const { return starts[record + 1] - starts[record]; }

  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> starts = {0};
};

}  // namespace weft
