#pragma once

// Why a stage has failed, in the user's terms.

#include <string>

#include "weft/models/train/stage.hpp"

namespace weft {

/// If `loss` is not finite at the weights that its graph holds, names the first such row and the operation at fault.
std::string explain_divergence(const Value& loss, const Dataset& data, const Stage& stage, const History& history);

/// Whether a member has stalled where it started, with no constant that the data determines.
bool never_began(const Outcome& outcome);

/// For a stage of such members.
std::string explain_stall(const History& history);

}  // namespace weft
