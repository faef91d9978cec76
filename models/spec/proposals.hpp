#pragma once

#include "weft/models/core/model.hpp"

namespace weft {

/// How far the scaled `outcome` is from what is `wanted`: the root mean square, rounded off near zero. A mean square
/// would let targets that cannot be reached outweigh all others.
Value distance(const Value& outcome, const Value& wanted);

/// Several designs for one target. A single continuous net would have to pass through wrong designs on its way from one
/// branch of solutions to another; here each keeps to a branch, and the forward model picks.
struct Proposals {
  /// `raw` is a net's output: unbounded, and a whole number of designs wide. If that number allows, each combination of
  /// the choices gets designs of its own. Otherwise they are rounded.
  Proposals(const Value& raw, const Value& wanted, const Group& design, const Inversion& inversion);

  Value best;  // scaled
  /// The distance and penalty of the best, and a little of the others', so that none falls out of use.
  Value loss;
};

}  // namespace weft
