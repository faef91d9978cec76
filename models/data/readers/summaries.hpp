#pragma once

// Private to data/.

#include <string_view>
#include <vector>

namespace weft {

/// Whether a cell is one of these words, in any letter case and with or without a colon.
bool is_one_of(std::string_view cell, std::initializer_list<const char*> words);

/// How many of a table's last rows sum up the others. `numbers` has NaN where one of `cells` is not a number.
std::size_t count_summaries(const std::vector<std::vector<std::string_view>>& cells,
                            const std::vector<std::vector<double>>& numbers);

}  // namespace weft
