#include "weft/models/training/stage.hpp"

#include <array>
#include <cmath>

namespace weft {

double mse_of_bits(double bits) { return std::exp2(-2 * bits); }
double bits_of_mse(double mse) { return -std::log2(mse + 1e-12) / 2; }

Value noise(Graph graph, std::size_t width) { return graph.input("noise:" + std::to_string(graph.size()), width); }

bool is_noise(const Value& input) { return input.name().starts_with("noise:"); }

RunOptions RunOptions::to_the_end() const {
  RunOptions own = *this;
  own.can_end_early = own.shows_weights = false;
  return own;
}

RunOptions RunOptions::for_one_of_many(std::size_t number) const {
  RunOptions own = *this;
  own.executor.threads = 1;
  if (number > 0) own.on_progress = {};
  return own;
}

const char* to_string(Ending ending) {
  constexpr std::array names{"epochs",    "target",  "patience",    "steep",
                             "converged", "stalled", "interrupted", "diverged"};
  return names.at(static_cast<std::size_t>(ending));
}

}  // namespace weft
