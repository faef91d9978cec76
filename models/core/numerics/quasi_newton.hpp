#pragma once

// Private to inverse/, since it shows Eigen.

#include <Eigen/Core>

namespace weft {

/// BFGS for a few variables, stepped from outside so that thousands of searches share each run of the compiled code.
class QuasiNewton {
 public:
  explicit QuasiNewton(const Eigen::VectorXd& start) : trial(start), best(start) {}

  /// Takes the loss and its gradient at `trial`, and chooses the next.
  void update(double loss, const Eigen::VectorXd& gradient);

  Eigen::VectorXd trial;
  Eigen::VectorXd best;

 private:
  void learn(const Eigen::VectorXd& step, const Eigen::VectorXd& change);

  double loss_ = 0;
  Eigen::VectorXd gradient_;
  Eigen::MatrixXd inverse_hessian_;
  double length_ = 1;
};

}  // namespace weft
