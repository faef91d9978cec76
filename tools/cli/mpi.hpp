#pragma once

#include <memory>

#include "weft/models/workflows/search/ranks.hpp"

namespace weft::cli {

/// The ranks that `mpirun` or `srun` has started with the same `command` as this one; null if it runs alone.
/// Without `shares_work`, they are only looked for where that can do no harm to a script that runs many commands.
/// Only the first `most` take part. For the others, `own` is no less than `count`.
std::unique_ptr<Ranks> ranks_of_launcher(const std::string& command, bool shares_work, std::size_t most);

}  // namespace weft::cli
