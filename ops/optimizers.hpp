#pragma once

#include <variant>

#include "weft/graph/compile/plan/program.hpp"
#include "weft/graph/transform/autodiff.hpp"

// Update rules are graph too, so that they compile into the same loop as the gradients.
namespace weft {

/// v = momentum * v + gradient; w -= rate * v.
struct Sgd {
  double rate = 0.01;
  double momentum = 0;
  /// Each update also takes rate * decay * w off the weight.
  double decay = 0;
};

/// Adam, with the weight decay kept apart from the moments as in AdamW.
struct Adam {
  double rate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double decay = 0;
};

using Optimizer = std::variant<Adam, Sgd>;

/// The variable that holds the learning rate. Writing it changes the rate with no new compilation.
inline constexpr const char* rate_variable = "setting:rate";

/// For each of `weights`, whether it is a constant of an equation that is trained beside a net: neither a matrix nor a
/// layer's "weight" or "bias". Shrinking a net keeps it smooth, but would only make such a constant wrong.
std::vector<bool> constants_beside_net(const Values& weights);

/// One step of `optimizer` for the weights named in `gradients`, and for no others. Decay spares constants beside a
/// net.
std::vector<Update> descend(const Gradients& gradients, const Optimizer& optimizer);

/// Scales all gradients together so that their joint norm is at most `limit`.
Gradients clip(Gradients gradients, double limit);

}  // namespace weft
