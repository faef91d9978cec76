#pragma once

#include "weft/models/core/model.hpp"
#include "weft/ops/net.hpp"

// Using one model inside another: as a whole, or as weights to start from.
namespace weft {

/// A trained model as a net that takes and gives the user's units, with its own scaling inside. `inputs` and `outputs`
/// name the caller's columns in the caller's order. They are matched to the model's by name or, if no name is the
/// model's, by position.
Net as_net(const Model& model, const std::string& name, const std::vector<std::string>& inputs = {},
           const std::vector<std::string>& outputs = {});

/// Refuses text columns of `groups` whose labels differ from those that `model` knows, since their elements would too.
void require_same_labels(const Model& model, const std::vector<Group>& groups);

/// `body`, which works in the user's units, as a function from the scaled `input` to the scaled `output`.
Net::Body with_scaling(Net::Body body, Group input, Group output);

/// Copies into `graph` the weights that have the same name in `source`, if `patterns` select them, and returns their
/// names. They fit only the scaling that they were trained with; see `LearnerOptions::inherited`.
std::vector<std::string> borrow(Graph graph, const std::vector<Variable>& source,
                                const std::vector<std::string>& patterns = {});

}  // namespace weft
