#include "weft/graph/compile/plan/data.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "weft/graph/ir/error.hpp"
#include "weft/graph/ir/limits.hpp"

namespace weft {

Order Order::natural(std::size_t row_count, const std::vector<std::size_t>& records) {
  if (row_count > limits::rows) throw Error(fmt::format("there are more than {} rows", limits::rows));
  const std::size_t total = std::accumulate(records.begin(), records.end(), std::size_t{0});
  if (!records.empty() && total != row_count) {
    throw Error(fmt::format("the records hold {} rows in all, but the data has {}", total, row_count));
  }
  if (std::ranges::count(records, 0) != 0) throw Error("a record has no rows");

  Order order;
  order.rows.resize(row_count);
  std::iota(order.rows.begin(), order.rows.end(), 0);
  for (std::size_t record = 0; order.starts.back() < row_count; ++record) {
    order.starts.push_back(order.starts.back() + static_cast<std::uint32_t>(records.empty() ? 1 : records[record]));
  }
  return order;
}

}  // namespace weft
