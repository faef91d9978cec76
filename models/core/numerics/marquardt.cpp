#include "weft/models/core/numerics/marquardt.hpp"

#include <algorithm>
#include <cmath>

namespace weft {

std::optional<Eigen::VectorXd> MarquardtSteps::propose(const Eigen::Ref<const Eigen::MatrixXd>& curvature,
                                                       const Eigen::VectorXd& penalty, const Eigen::VectorXd& scale,
                                                       const Eigen::VectorXd& gradient) {
  constexpr double most_damping = 1e30;
  for (; damping_ < most_damping; reject_step()) {
    if (!cholesky_.factorise(curvature, penalty + damping_ * scale)) continue;
    Eigen::VectorXd step = -cholesky_.solve(gradient);
    promised_ = step.dot(damping_ * scale.cwiseProduct(step) - gradient);
    return step;
  }
  start_afresh();
  return std::nullopt;
}

MarquardtSteps::Verdict MarquardtSteps::judge(double before, double after) {
  const double gained = before - after;
  // The last digits of the solution hardly show in the cost. Those steps are trusted for as long as they shrink.
  const double noise = resolution_ * before;
  const bool is_polish = promised_ <= noise && std::abs(gained) <= noise;
  if (is_polish ? promised_ < 0.9 * last_promised_ : gained > 0) {
    accept_step(is_polish ? 1 : gained / promised_);
    return Verdict::accepted;
  }
  is_polish ? start_afresh() : reject_step();
  return is_polish ? Verdict::converged : Verdict::rejected;
}

/// A step that gains all that was promised earns a third of the damping, and one that gains nothing twice as much.
void MarquardtSteps::accept_step(double gain_ratio) {
  constexpr double least_damping = 1e-30;
  const double factor = std::max(1.0 / 3, 1 - std::pow(2 * gain_ratio - 1, 3));
  damping_ = std::max(least_damping, damping_ * factor);
  growth_ = 1;
  last_promised_ = promised_;
}

void MarquardtSteps::reject_step() {
  growth_ *= 2;
  damping_ *= growth_;
}

void MarquardtSteps::start_afresh() {
  damping_ = first_damping_;
  growth_ = 1;
  last_promised_ = std::numeric_limits<double>::infinity();
}

}  // namespace weft
