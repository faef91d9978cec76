#include "weft/models/train/solvers/evidence.hpp"

#include <algorithm>
#include <set>

#include "weft/graph/ir/walk.hpp"
#include "weft/models/core/numerics/cholesky.hpp"

namespace weft {

Evidence::Evidence(const Value& loss, const Values& weights) {
  const std::vector<bool> varies = downstream(loss.graph(), weights);
  std::set<NodeId> first_layers;
  for (const Value& product : dependencies({loss}, Kind::product)) {
    const Values x = product.operands();
    if (product.op()->product == Product::matrix_vector && !varies[x[1].id()]) first_layers.insert(x[0].id());
  }
  std::size_t groups = 1;
  for (const Value& weight : weights) {
    const Shape shape = weight.shape();
    const std::size_t own = first_layers.contains(weight.id()) ? shape.columns : 1;
    for (std::size_t n = 0; n < shape.size(); ++n) group_.push_back(shape.is_matrix ? groups + n % own : 0);
    groups += shape.is_matrix ? own : 0;
  }
  alpha_.assign(groups, 1);
}

Eigen::VectorXd Evidence::penalties(const Eigen::VectorXd& is_penalised) const {
  Eigen::VectorXd result(std::ssize(group_));
  std::ranges::transform(group_, result.begin(), [&](std::size_t group) { return alpha_[group] / beta_; });
  return result.cwiseProduct(is_penalised);
}

void Evidence::update(const Eigen::MatrixXd& curvature, const Eigen::VectorXd& is_penalised,
                      const Eigen::VectorXd& weights, double sse, double count) {
  const Eigen::VectorXd penalty = penalties(is_penalised);
  Cholesky hessian;
  if (!hessian.factorise(curvature, penalty)) return;
  const Eigen::VectorXd variance = hessian.inverse_diagonal();
  if (!variance.allFinite()) return;

  // How far the data, and not the penalty, determines each weight: from 0 to 1.
  const Eigen::VectorXd determined = (1 - penalty.array() * variance.array()).max(0);
  // The small head starts keep a group that has faded from dividing zero by zero.
  std::vector<double> numbers(alpha_.size(), 0.1);
  std::vector<double> squares(alpha_.size(), 0.01);
  for (std::size_t n = 0; n < group_.size(); ++n) {
    const auto at = static_cast<Eigen::Index>(n);
    numbers[group_[n]] += is_penalised[at] * determined[at];
    squares[group_[n]] += is_penalised[at] * weights[at] * weights[at];
  }
  std::ranges::transform(numbers, squares, alpha_.begin(),
                         [](double number, double square) { return std::clamp(number / square, 0.01, 1000.0); });
  if (sse > 0) beta_ = std::max(count - determined.sum(), 0.1 * count) / sse;
}

}  // namespace weft
