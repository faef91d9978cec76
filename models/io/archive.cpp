#include "weft/models/io/archive.hpp"

#include <algorithm>

#include "weft/graph/ir/error.hpp"

namespace weft {

void Archive::fixed(std::span<double> numbers) {
  if (!is_reading_) {
    numbers_.insert(numbers_.end(), numbers.begin(), numbers.end());
    return;
  }
  require(numbers.size() <= numbers_.size() - next_);
  std::ranges::copy(std::span(numbers_).subspan(next_, numbers.size()), numbers.begin());
  next_ += numbers.size();
}

void Archive::require(bool fits) {
  if (!fits)
    throw Error("the saved state does not fit this run", {},
                "remove the checkpoint or the file of results, to start afresh");
}

}  // namespace weft
