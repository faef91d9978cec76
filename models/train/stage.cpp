#include "weft/models/train/stage.hpp"

namespace weft {

Value noise(Graph graph, std::size_t width) {
  return graph.input("noise:" + std::to_string(graph.size()), width, {}, InputRole::noise);
}

bool is_noise(const Value& input) { return input.attributes().role == InputRole::noise; }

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

}  // namespace weft
