#pragma once

// Private to solvers/, since it shows Eigen.

#include <vector>

#include <Eigen/Core>

#include "weft/graph/compile/plan/data.hpp"

namespace weft {

/// How far the weights of a least-squares fit would scatter if the measurements were repeated.
///
/// To first order their error is U'e, where U = J (J'J)^-1 and e is the noise. For independent noise of variance s^2
/// that gives s^2 (J'J)^-1. Noise that drifts holds far fewer independent values than rows. So where the residuals
/// follow one another, the variance is the larger of two further estimates: U'SU, where S is the covariance of an
/// autoregression that is fitted to them, and the scatter of U'r from record to record.
struct StandardErrors {
  /// `curvature` is the lower triangle of J'J, and `rows` is [J r] for each residual, in the order of `records`. A
  /// weight whose variance the others inflate more than `most_inflation` times is not determined, and gets infinity.
  StandardErrors(const Eigen::Ref<const Eigen::MatrixXd>& curvature, const std::vector<Eigen::MatrixXd>& rows,
                 const Order& records, double noise_variance, double most_inflation);

  Eigen::VectorXd of_weight;
  bool are_serial = false;
};

}  // namespace weft
