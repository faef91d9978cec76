#pragma once

#include "weft/models/core/model.hpp"
#include "weft/models/train/stage.hpp"

namespace weft {

struct DrawOptions {
  /// Draws the loss and its gradients, in place of the predictions.
  bool gradients = false;
  /// Unrolls this many steps, if not 0.
  std::size_t steps = 0;
};

/// Graphviz text for a model as `stage` sees it: the weights that it leaves alone show as frozen. With an empty `loss`
/// that is the squared error of the predictions.
std::string draw(const Model& model, const DrawOptions& options = {}, const Value& loss = {}, const Stage& stage = {});

}  // namespace weft
