#pragma once

#include "weft/models/core/model.hpp"

namespace weft {

struct RefineOptions {
  /// Up to this many distinct designs for each target. Any but the first are given only if they reach it or, where
  /// none does, if the forward model expects them to.
  std::size_t designs = 1;
  /// False takes the inverse's designs as they are, and only checks them.
  bool searches = true;
  std::size_t threads = 0;
};

/// Designs for the responses in `targets`, polished by gradient steps through the forward model from several starts.
/// Beside each are "RESPONSE_achieved" by the model's best source, and "reached", which is 1 only where the
/// `Attainment` is within the tolerance. With several designs there is also "row", the target's number from 1.
Table refine(const Model& model, const Table& targets, const RefineOptions& options = {});

}  // namespace weft
