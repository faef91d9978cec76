#include "weft/ops/optimizers.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "weft/ops/arithmetic.hpp"
#include "weft/ops/vectors.hpp"

namespace weft {
namespace {

void require(bool holds, const char* setting, const char* range, double value) {
  if (!holds) throw SettingError(setting, fmt::format("'{}' must be {}, not {}", setting, range, value));
}
void require_fraction(const char* setting, double x) { require(x >= 0 && x < 1, setting, "at least 0 and below 1", x); }
void require_size(const char* setting, double x) { require(x >= 0 && std::isfinite(x), setting, "at least 0", x); }

class Descent {
 public:
  Descent(const Gradients& gradients, double rate, double decay)
      : gradients_(gradients), graph_(gradients.begin()->second.graph()), decay_(decay) {
    require_size("rate", rate);
    require_size("decay", decay);
    rate_ = setting("rate", rate);

    Values weights;
    for (const auto& [name, gradient] : gradients) weights.push_back(graph_.find(Kind::variable, name));
    const std::vector<bool> is_constant = constants_beside_net(weights);
    for (std::size_t n = 0; n < weights.size(); ++n) {
      if (decay != 0 && !is_constant[n]) decaying_.insert(weights[n].name());
    }
  }

  std::vector<Update> operator()(const Sgd& sgd) {
    require_fraction("momentum", sgd.momentum);
    for (const auto& [name, gradient] : gradients_) {
      Value direction = gradient;
      if (sgd.momentum != 0) {
        const Value velocity = memory("velocity:" + name, gradient.type());
        direction = gradient + like(setting("momentum", sgd.momentum), gradient) * velocity;
        updates_.push_back({velocity, direction});
      }
      move(name, like(-rate_, gradient) * direction);
    }
    return updates_;
  }

  std::vector<Update> operator()(const Adam& adam) {
    require_fraction("beta1", adam.beta1);
    require_fraction("beta2", adam.beta2);
    require(adam.epsilon > 0, "epsilon", "positive", adam.epsilon);
    const Value beta1 = setting("beta1", adam.beta1);
    const Value beta2 = setting("beta2", adam.beta2);
    // The moments start at zero. Averaging the constant 1 in the same way gives the factor by which they fall short.
    const Value first_share = average("first_share", beta1, graph_.constant({1}, beta1.type()));
    const Value root_share = sqrt(average("second_share", beta2, graph_.constant({1}, beta2.type())));
    const Value step = -rate_ * root_share / first_share;
    const Value floor = setting("epsilon", adam.epsilon) * root_share;
    for (const auto& [name, gradient] : gradients_) {
      const Value first = average("first:" + name, beta1, gradient);
      const Value second = average("second:" + name, beta2, square(gradient));
      move(name, like(step, gradient) * (first / (sqrt(second) + like(floor, gradient))));
    }
    return updates_;
  }

 private:
  static Value like(const Value& scalar, const Value& other) { return convert(scalar, other.type().precision); }

  /// Settings are float64, since 1 - 0.999 would keep only four digits in float32.
  Value setting(const std::string& name, double value) {
    const Type type{.axes = graph_.axes() - Axes::data, .precision = Precision::float64};
    return graph_.add({"setting:" + name, type, Variable::Role::state, {value}});
  }

  Value memory(const std::string& name, const Type& type) {
    return graph_.add(
        {"optimizer:" + name, type, Variable::Role::optimizer_state, std::vector<double>(type.shape.size())});
  }

  /// The exponential moving average of `sample`, this sample included.
  Value average(const std::string& name, const Value& beta, const Value& sample) {
    const Value before = memory(name, sample.type());
    updates_.push_back({before, like(beta, sample) * before + like(1 - beta, sample) * sample});
    return updates_.back().next;
  }

  void move(const std::string& name, const Value& change) {
    const Value weight = graph_.find(Kind::variable, name);
    const Value kept =
        decaying_.contains(name) ? weight - like(rate_ * setting("decay", decay_), weight) * weight : weight;
    updates_.push_back({weight, kept + change});
  }

  const Gradients& gradients_;
  Graph graph_;
  double decay_;
  std::set<std::string> decaying_;
  Value rate_;
  std::vector<Update> updates_;
};

}  // namespace

std::vector<bool> constants_beside_net(const Values& weights) {
  const auto is_of_net = [](const Value& weight) {
    return weight.shape().is_matrix || weight.name().ends_with(".weight") || weight.name().ends_with(".bias") ||
           weight.name().ends_with(".feedback_bias");
  };
  const bool has_net = std::ranges::any_of(weights, is_of_net);
  std::vector<bool> result;
  for (const Value& weight : weights) result.push_back(has_net && !is_of_net(weight));
  return result;
}

std::vector<Update> descend(const Gradients& gradients, const Optimizer& optimizer) {
  if (gradients.empty()) throw Error("there is nothing to train: the loss depends on no weight that is not frozen");
  return std::visit([&](const auto& rule) { return Descent(gradients, rule.rate, rule.decay)(rule); }, optimizer);
}

Gradients clip(Gradients gradients, double limit) {
  require(limit > 0, "clip", "positive", limit);
  // In float64, where the squares of the exploding gradients that clipping is for do not overflow.
  Value squares;
  for (const auto& [name, gradient] : gradients) {
    const Value part = sum(square(convert(gradient, Precision::float64)));
    squares = squares.empty() ? part : squares + part;
  }
  for (auto& [name, gradient] : gradients) {
    gradient = gradient * convert(min(limit / sqrt(squares), 1), gradient.type().precision);
  }
  return gradients;
}

}  // namespace weft
