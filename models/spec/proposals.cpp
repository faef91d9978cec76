#include "weft/models/spec/proposals.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/transform/members.hpp"
#include "weft/ops/discrete.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

/// Proposal `number` of `count`, within the bounds and in the user's units.
Value propose(const Value& raw, std::size_t number, std::size_t count, const DesignSpace& space) {
  double combinations = 1;
  for (const DesignSpace::Choice& choice : space.choices) combinations *= static_cast<double>(choice.options.size());
  const bool has_own_choices = combinations <= static_cast<double>(count);

  auto [centre, reach] = space.centre_and_reach();
  for (const auto& [first, options] : has_own_choices ? space.choices : decltype(space.choices)()) {
    std::ranges::copy(options[number % options.size()], &centre[first]);
    std::fill_n(&reach[first], options[0].size(), 0);
    number /= options.size();
  }
  Value design = exactly(raw, centre) + exactly(raw, reach) * convert(tanh(raw), Precision::float64);
  if (std::ranges::count(space.logarithmic, 1) != 0)
    design = where(exactly(raw, space.logarithmic), exp(design), design);
  return has_own_choices ? design : distal(space.snap(design), design);
}

}  // namespace

Value distance(const Value& outcome, const Value& wanted) { return sqrt(mse(outcome, wanted) + 1e-4); }

Proposals::Proposals(const Value& raw, const Value& wanted, const Group& design, const Inversion& inversion) {
  constexpr double share_of_the_others = 0.02;
  if (raw.width() % design.width() != 0) {
    throw Error(
        fmt::format("this net gives {} numbers, which is no multiple of a design's {}", raw.width(), design.width()));
  }
  const std::size_t count = raw.width() / design.width();
  Values designs;
  Values misses;
  for (const Value& part : split(raw, count)) {
    const Value own = propose(part, designs.size(), count, inversion.space.value_or(DesignSpace()));
    designs.push_back(design.to_scaled(own));
    misses.push_back(distance(substitute(inversion.forward, own), wanted) + substitute(inversion.penalty, own));
  }
  best = least_error(designs, misses);
  loss = least_error(misses, misses) + share_of_the_others * mean(concat({misses.begin(), misses.end()}));
  // A proposal that has run far into the flat of tanh would stay on its bound, since no gradient reaches it there.
  constexpr double flat_from = 2.5;
  loss = loss + 0.002 * mean(square(relu(abs(raw) - flat_from)));
}

}  // namespace weft
