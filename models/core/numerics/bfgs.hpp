#pragma once

// Private to the library, since it shows Eigen.

#include <deque>
#include <limits>

#include <Eigen/Core>

#include "weft/models/io/archive.hpp"

namespace weft {

/// Limited-memory BFGS (Nocedal 1980), with a bisecting line search for Wolfe's conditions. The caller evaluates each
/// trial, so thousands of searches can share one run of the compiled code.
class Bfgs {
 public:
  enum class Status : std::uint8_t { searching, stepped, converged };
  struct Point {
    Eigen::VectorXd position;
    double value = 0;
    Eigen::VectorXd gradient;
  };

  /// No element of a line search's first trial moves further than `longest_step`.
  explicit Bfgs(const Eigen::VectorXd& start = {}, double longest_step = std::numeric_limits<double>::infinity())
      : longest_step_(longest_step), trial_(start), here_{start} {}

  /// Where to evaluate next.
  [[nodiscard]] const Eigen::VectorXd& trial() const { return trial_; }
  /// Takes the value and the gradient at `trial`. The start counts as a step.
  Status tell(double value, Eigen::VectorXd gradient);
  /// The lowest point so far.
  [[nodiscard]] const Point& best() const { return too_short_ > 0 ? candidate_ : here_; }

  /// Between two steps.
  void archive(Archive& state);

 private:
  struct CurvaturePair {
    Eigen::VectorXd step;
    Eigen::VectorXd change;  // of the gradient
    double curvature = 0;
  };

  [[nodiscard]] Eigen::VectorXd quasi_newton_direction() const;
  void begin_line_search();
  void choose_trial();
  void take_step();

  double longest_step_;
  Eigen::VectorXd trial_;
  Point here_;
  std::deque<CurvaturePair> memory_;

  Eigen::VectorXd direction_;
  Point candidate_;  // at `too_short_`
  double slope_ = 0;
  double length_ = 0;
  double too_short_ = 0;
  double too_long_ = 0;
  int trials_ = 0;
};

}  // namespace weft
