#include "weft/models/core/numerics/quasi_newton.hpp"

#include <algorithm>

namespace weft {

using Eigen::MatrixXd;
using Eigen::VectorXd;

void QuasiNewton::update(double loss, const VectorXd& gradient) {
  constexpr double longest_step = 0.3;
  if (gradient_.size() == 0) {
    inverse_hessian_ = MatrixXd::Identity(best.size(), best.size()) * 0.1;
  } else if (loss < loss_ && gradient.allFinite()) {
    learn(trial - best, gradient - gradient_);
  } else {
    length_ *= 0.3;
    trial = best + (trial - best) * 0.3;
    if (length_ > 1e-4) return;
    // What it has learnt of the curvature has misled it.
    inverse_hessian_ = MatrixXd::Identity(best.size(), best.size()) * 0.01;
    length_ = 1;
    trial = best - inverse_hessian_ * gradient_;
    return;
  }
  best = trial;
  loss_ = loss;
  gradient_ = gradient;
  length_ = 1;
  const VectorXd step = -inverse_hessian_ * gradient;
  if (step.allFinite()) trial = best + step * std::min(1.0, longest_step / step.lpNorm<Eigen::Infinity>());
}

void QuasiNewton::learn(const VectorXd& step, const VectorXd& change) {
  const double curvature = step.dot(change);
  // Where the loss curves downwards, the next step can only be longer.
  if (!(curvature > 0)) {
    inverse_hessian_ *= 2;
    return;
  }
  const VectorXd image = inverse_hessian_ * change;
  const VectorXd share = (step * (1 + change.dot(image) / curvature) / 2 - image) / curvature;
  inverse_hessian_.noalias() += share * step.transpose();
  inverse_hessian_.noalias() += step * share.transpose();
}

}  // namespace weft
