#pragma once

#include "weft/graph/compile/plan/layout.hpp"

namespace weft::compile {

/// The input that is 1 at the rows and steps of a block that exist, and 0 at its padding.
inline constexpr const char* live_input = "compiler:live";

/// Rewrites a program for blocks of one fixed size: padding is kept out of sums, advances and plants, and whatever the
/// plan makes constant is folded.
Program specialise(const Program& program, const Plan& plan, const Geometry& geometry);

}  // namespace weft::compile
