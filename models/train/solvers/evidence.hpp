#pragma once

// Private to solvers/, since it shows Eigen.

#include <Eigen/Core>

#include "weft/graph/ir/graph.hpp"
#include "weft/models/io/archive.hpp"

namespace weft {

/// Bayesian regularisation (MacKay 1992). The fit lowers beta * SSE + sum(alpha * w^2), where 1 / beta is the variance
/// of the noise and 1 / alpha that of a group of weights, and both are set to make the data most probable.
///
/// Each input of a first layer is a group, so that a useless input fades. So is each other matrix, and all the rest.
class Evidence {
 public:
  Evidence(const Value& loss, const Values& weights);

  /// alpha / beta for each weight where `is_penalised` is 1, and 0 where it is 0.
  [[nodiscard]] Eigen::VectorXd penalties(const Eigen::VectorXd& is_penalised) const;
  /// `curvature` is the lower triangle of J'J, and `count` the number of residuals.
  void update(const Eigen::MatrixXd& curvature, const Eigen::VectorXd& is_penalised, const Eigen::VectorXd& weights,
              double sse, double count);

  void archive(Archive& state) {
    state.fixed(alpha_);
    state(beta_);
  }

 private:
  std::vector<std::size_t> group_;  // of each element of each weight
  std::vector<double> alpha_;
  double beta_ = 30;
};

}  // namespace weft
