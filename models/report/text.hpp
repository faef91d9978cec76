#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "weft/models/data/numbers.hpp"

// Numbers and names as a reader wants them. Nothing here depends on the locale.
namespace weft::reporting {

/// As in "1,000,000".
std::string grouped(std::size_t count);
/// As in "1 row" and "1,000 rows".
std::string counted(std::size_t count, std::string_view noun);

/// The first `most` of `items`.
template <class T>
std::span<const T> first_of(const std::vector<T>& items, std::size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}
/// A sentence to append to a caption if `total` is more than is `shown`; else empty.
std::string only_first(std::size_t shown, std::size_t total, std::string_view noun);

/// About how many pixels a label takes. Only the browser knows the font, so this errs on the wide side.
double width_of(std::string_view text);
/// Cuts out the middle of a label that is too wide, since the end of a name holds its unit.
std::string shortened(const std::string& text, double width);

}  // namespace weft::reporting
