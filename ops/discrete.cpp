#include "weft/ops/discrete.hpp"

#include <fmt/core.h>

#include "weft/ops/arithmetic.hpp"

namespace weft {

std::vector<Net> one_for_each(const Net& net, std::size_t element, const std::vector<double>& values) {
  std::vector<Net> copies;
  for (const double value : values) {
    const Net copy = net.renamed(fmt::format("{}.{}", net.name(), copies.size()));
    copies.emplace_back(copy.name(), [=](const Value& x) {
      const Value y = copy(x);
      if (element >= y.width()) {
        throw Error(fmt::format("'{}' has no output {}: its width is {}", net.name(), element, y.width()));
      }
      std::vector<double> free(y.width(), 1);
      std::vector<double> fixed(y.width(), 0);
      free[element] = 0;
      fixed[element] = value;
      return y * y.graph().constant(free) + y.graph().constant(fixed);
    });
  }
  return copies;
}

Value least_error(const Values& candidates, const Values& errors) {
  if (candidates.empty() || candidates.size() != errors.size()) throw Error("each candidate needs one error");
  Value best = candidates[0];
  Value least = errors[0];
  for (std::size_t n = 0; n < candidates.size(); ++n) {
    if (errors[n].width() != 1) throw Error("an error must be one number for each row", errors[n].place());
    if (n == 0) continue;
    best = where(errors[n] < least, candidates[n], best);
    least = min(errors[n], least);
  }
  return best;
}

}  // namespace weft
