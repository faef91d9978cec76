#pragma once

// Private to the library, since it shows Eigen.

#include <limits>
#include <optional>

#include "weft/models/core/numerics/cholesky.hpp"
#include "weft/models/io/archive.hpp"

namespace weft {

/// The steps of Levenberg-Marquardt, with Nielsen's rule for the damping. The caller evaluates each trial, so many
/// searches can share one run of the compiled code.
class MarquardtSteps {
 public:
  enum class Verdict : std::uint8_t { accepted, rejected, converged };

  /// Differences below the share `resolution` of the cost may be rounding alone.
  MarquardtSteps(double first_damping, double resolution)
      : first_damping_(first_damping), resolution_(resolution), damping_(first_damping) {}

  /// Solves (J'J + diag(penalty + damping scale)) step = -gradient. Empty once no damping is left to try.
  std::optional<Eigen::VectorXd> propose(const Eigen::Ref<const Eigen::MatrixXd>& curvature,
                                         const Eigen::VectorXd& penalty, const Eigen::VectorXd& scale,
                                         const Eigen::VectorXd& gradient);
  /// Takes the cost before and after that step.
  Verdict judge(double before, double after);

  void archive(Archive& state) { state(damping_, last_promised_); }

 private:
  void accept_step(double gain_ratio);
  void reject_step();
  void start_afresh();

  double first_damping_;
  double resolution_;
  double damping_;
  double growth_ = 1;
  double promised_ = 0;  // the fall of the cost that the linear model expects of the step on trial
  double last_promised_ = std::numeric_limits<double>::infinity();
  Cholesky cholesky_;
};

}  // namespace weft
