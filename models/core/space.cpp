#include "weft/models/core/space.hpp"

#include <algorithm>
#include <cmath>

#include "weft/graph/transform/members.hpp"
#include "weft/ops/discrete.hpp"
#include "weft/ops/ops.hpp"

namespace weft {

Value exactly(const Value& x, const std::vector<double>& numbers) {
  return x.graph().constant(numbers, {.shape = numbers.size(), .precision = Precision::float64});
}

Value DesignSpace::snap(const Value& design) const {
  std::vector<Arg> parts;
  std::size_t done = 0;
  for (const Choice& choice : choices) {
    if (choice.first > done) parts.emplace_back(slice(design, done, choice.first));
    done = choice.end();
    Values options;
    Values distances;
    for (const std::vector<double>& option : choice.options)
      distances.push_back(sse(options.emplace_back(exactly(design, option)), slice(design, choice.first, done)));
    parts.emplace_back(least_error(options, distances));
  }
  if (done < design.width()) parts.emplace_back(slice(design, done, design.width()));
  return concat(parts);
}

Value DesignSpace::admit(const Value& design, const Value& feasible) const {
  const auto clamp = [&](const Value& x) { return min(max(x, exactly(x, low)), exactly(x, high)); };
  Value inside = snap(clamp(design));
  if (feasible.empty()) return inside;

  // Training leaves little to mend, so the shares of the way to the anchor are tried on a geometric scale.
  Value result = exactly(design, anchor);
  const Value way = (result - inside) * exactly(design, continuous());
  for (const double share : {1.0, 0x1p-1, 0x1p-2, 0x1p-3, 0x1p-5, 0x1p-7, 0x1p-9, 0x1p-12, 0.0}) {
    const Value candidate = clamp(inside + share * way);
    result = where(substitute(feasible, candidate), candidate, result);
  }
  return result;
}

std::pair<std::vector<double>, std::vector<double>> DesignSpace::centre_and_reach() const {
  std::vector<double> centre;
  std::vector<double> reach;
  for (std::size_t n = 0; n < low.size(); ++n) {
    const auto warped = [&](double x) { return logarithmic[n] != 0 ? std::log(x) : x; };
    centre.push_back(warped(low[n]) + reach.emplace_back((warped(high[n]) - warped(low[n])) / 2));
  }
  return {centre, reach};
}

std::vector<double> DesignSpace::continuous() const {
  std::vector<double> mask(low.size(), 1);
  for (const Choice& choice : choices) std::fill_n(&mask[choice.first], choice.options[0].size(), 0);
  return mask;
}

bool DesignSpace::fits(std::size_t width) const {
  std::size_t done = 0;
  for (const auto& [first, options] : choices) {
    if (options.empty() || options[0].empty() || first < done || first >= width) return false;
    const auto differs = [size = options[0].size()](const auto& option) { return option.size() != size; };
    if (std::ranges::any_of(options, differs)) return false;
    done = first + options[0].size();
  }
  return done <= width && low.size() == width && high.size() == width && logarithmic.size() == width &&
         anchor.size() == width && !samples.empty() && samples.size() % width == 0;
}

}  // namespace weft
