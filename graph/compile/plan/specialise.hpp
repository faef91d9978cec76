#pragma once

#include "weft/graph/compile/plan/layout.hpp"

namespace weft::compile {

/// Rewrites a program for blocks of one fixed size: padding is kept out of sums, advances and plants, and whatever the
/// plan makes constant is folded.
Program specialise(const Program& program, const Plan& plan, const Geometry& geometry);

}  // namespace weft::compile
