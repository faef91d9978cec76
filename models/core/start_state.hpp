#pragma once

#include "weft/graph/runtime/executor.hpp"
#include "weft/models/core/model.hpp"

namespace weft {

/// The weights that reach `roots` only as the `start` of a `prev`.
Values start_weights(const Values& roots);

/// Refuses a warm-up that would fit such weights anew, which exported code cannot do.
void require_exportable_warmup(const Model& model, std::size_t warmup);

/// The predictions of a model that has such weights, in the user's units. For each record and member they are first
/// fitted anew to the first `warmup` targets, and no others.
std::vector<std::vector<double>> simulate_from_fitted_start(const Model& model, const Table& table, const Rows& rows,
                                                            std::size_t warmup, const ExecutorOptions& options);

}  // namespace weft
