#include "weft/models/training/stage.hpp"

#include <array>
#include <cmath>

namespace weft {

double mse_of_bits(double bits) { return std::exp2(-2 * bits); }
double bits_of_mse(double mse) { return -std::log2(mse + 1e-12) / 2; }

const char* to_string(Ending ending) {
  constexpr std::array names{"epochs", "target", "patience", "steep", "converged", "interrupted", "diverged"};
  return names.at(static_cast<std::size_t>(ending));
}

}  // namespace weft
