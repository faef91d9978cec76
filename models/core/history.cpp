#include "weft/models/core/history.hpp"

#include <array>
#include <cmath>

namespace weft {

const char* to_string(Ending ending) {
  constexpr std::array names{"epochs",    "target",  "patience",    "steep",
                             "converged", "stalled", "interrupted", "diverged"};
  return names.at(static_cast<std::size_t>(ending));
}

double mse_of_bits(double bits) { return std::exp2(-2 * bits); }
double bits_of_mse(double mse) { return -std::log2(mse + 1e-12) / 2; }

}  // namespace weft
