#pragma once

#include "weft/models/spec/model_file.hpp"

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

/// The same as the stage of this number, from 1, sees it. 0 draws the predictions or, if a loss is needed, the last
/// stage.
std::string draw(const ModelFile& file, const DrawOptions& options = {}, std::size_t stage = 0);

/// What a pass of the compiler makes of a model's prediction, one row at a time.
std::string dump_pass(const Model& model, const std::string& pass);
/// The same, or of the training step of the stage of this number, from 1.
std::string dump_pass(const ModelFile& file, const std::string& pass, std::size_t stage = 0);

}  // namespace weft
