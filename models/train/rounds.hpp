#pragma once

#include "weft/models/train/cohort.hpp"

namespace weft {

/// Trains all cohorts of a stage to their end, in short rounds. Between rounds it reports progress, and keeps their
/// state in the checkpoint, from which it also starts. `also` is the caller's own state.
void run_rounds(const StageContext& context, const Problem& problem, const Dataset& data, const std::string& name,
                const RunOptions& options, const std::function<void(Archive&)>& also);

}  // namespace weft
