#pragma once

// Private to solvers/, since it shows Eigen.

#include <Eigen/Core>

#include "weft/models/train/stepper.hpp"

namespace weft {

using Vector = Eigen::VectorXd;

/// What the methods that look at all rows before each step share: the weights as one vector.
class FullBatch : public Stepper {
 public:
  void read(std::size_t learnt, std::span<double> values) const final;

 protected:
  FullBatch(const Problem& given, double decay);

  /// The part of a vector that belongs to one weight.
  template <class AnyVector>
  [[nodiscard]] auto part(AnyVector& vector, std::size_t learnt) const {
    return std::span(vector.data() + firsts_[learnt], firsts_[learnt + 1] - firsts_[learnt]);
  }
  /// For a vector with an element for each of the weights'.
  void archive_vector(Archive& state, Vector& vector) const;
  void take_weights(const Executor& executor);
  void give_weights(const Vector& values, Executor& executor) const;
  /// For a pass over all rows, by a program whose updates only add up.
  [[nodiscard]] Plan plan() const { return problem.objective.loss.plan(problem.pieces, 0); }
  /// Differences below this share of the loss may be rounding alone.
  [[nodiscard]] double resolution() const;

  Problem problem;
  Vector weights;
  Vector decays;  // of each weight

 private:
  std::vector<std::size_t> firsts_{0};
};

}  // namespace weft
