#pragma once

// Private to solvers/, since it shows Eigen.

#include <Eigen/Core>

namespace weft {

/// L L' = A + diag(d), for a symmetric A. Eigen's own would be built for the oldest processors, and take a quarter of
/// each iteration of Levenberg-Marquardt.
class Cholesky {
 public:
  /// Reads the lower triangle of `a`. Returns false unless the sum is finite and positive definite.
  [[nodiscard]] bool factorise(const Eigen::Ref<const Eigen::MatrixXd>& a, const Eigen::VectorXd& d);

  [[nodiscard]] Eigen::VectorXd solve(const Eigen::VectorXd& b) const;
  [[nodiscard]] Eigen::VectorXd inverse_diagonal() const;

 private:
  Eigen::MatrixXd factor_;  // padded to whole tiles
  Eigen::Index size_ = 0;
};

}  // namespace weft
