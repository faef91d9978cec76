#include "weft/models/train/solvers/standard_errors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "weft/models/core/numerics/cholesky.hpp"

namespace weft {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// One residual in the rows that count, with the length of each record. Independent rows are one record.
struct Series {
  Series(const MatrixXd& rows, const Order& order) {
    const bool has_records = order.records() < order.rows.size() && std::ssize(order.rows) == rows.rows();
    std::vector<Index> counted;
    for (Index row = 0; row < rows.rows(); ++row) {
      if (row == 0 || (has_records && row == order.starts[lengths.size()])) lengths.push_back(0);
      if (rows.row(row).isZero(0)) continue;
      counted.push_back(row);
      ++lengths.back();
    }
    jacobian = rows(counted, Eigen::seqN(0, rows.cols() - 1));
    residuals = rows(counted, Eigen::last);
  }

  /// Calls `visit` with the first row and the length of each record.
  template <class Visit>
  void for_each_record(Visit visit) const {
    Index first = 0;
    for (const Index length : lengths) visit(std::exchange(first, first + length), length);
  }

  /// The sum of a(t) b(t - lag) within the records.
  [[nodiscard]] double lagged_product(const VectorXd& a, const VectorXd& b, Index lag) const {
    double total = 0;
    for_each_record([&](Index first, Index length) {
      if (length > lag) total += a.segment(first + lag, length - lag).dot(b.segment(first, length - lag));
    });
    return total;
  }

  /// Independent noise passes this test once in 200 times.
  [[nodiscard]] bool is_serial() const {
    const double correlation = lagged_product(residuals, residuals, 1) / residuals.squaredNorm();
    return correlation * std::sqrt(static_cast<double>(residuals.size())) > 2.58;
  }

  MatrixXd jacobian;
  VectorXd residuals;
  std::vector<Index> lengths;
};

/// e(t) = sum of a(k) e(t - k) + white noise, by Levinson's recursion, of the order that Akaike's criterion picks.
struct Autoregression {
  explicit Autoregression(const Series& series) {
    const auto count = static_cast<double>(series.residuals.size());
    VectorXd covariance(std::clamp<Index>(series.residuals.size() / 10, 1, 40) + 1);
    for (Index lag = 0; lag < covariance.size(); ++lag)
      covariance[lag] = series.lagged_product(series.residuals, series.residuals, lag) / count;

    VectorXd trial;
    double variance = covariance[0];
    double least = std::numeric_limits<double>::infinity();
    for (Index order = 1; order < covariance.size(); ++order) {
      const double reflection = (covariance[order] - trial.dot(covariance.segment(1, order - 1).reverse())) / variance;
      trial -= reflection * trial.reverse().eval();
      trial.conservativeResize(order);
      trial[order - 1] = reflection;
      variance *= 1 - reflection * reflection;
      if (const double criterion = count * std::log(variance) + 2 * static_cast<double>(order); criterion < least)
        std::tie(least, coefficients, innovation) = std::tuple(criterion, trial, variance);
    }

    // The fit has absorbed the slowest part of the noise, which leaves the residuals with a shorter memory: for one
    // coefficient a and p weights, by about (p + 1) (1 + a) / n. It is given back, up to the length of the data.
    const double memory = coefficients.sum();
    const double lost = static_cast<double>(series.jacobian.cols() + 1) * (1 + memory) / count;
    long_run_gain = (1 - memory) / std::max(1 - memory - lost, (1 - memory) / 3);
  }

  /// The variance of the sum of u(t) e(t) over one record, for each column u of `influence`.
  [[nodiscard]] VectorXd variance_of(const Eigen::Ref<const MatrixXd>& influence) const {
    // Filtering u backward gives the weight of each innovation. Those from before the record count too.
    const Index before = influence.rows();
    const Index order = coefficients.size();
    MatrixXd weights = MatrixXd::Zero(before + influence.rows() + order, influence.cols());
    weights.middleRows(before, influence.rows()) = influence;
    for (Index t = weights.rows() - order; t-- > 0;)
      weights.row(t) += coefficients.transpose() * weights.middleRows(t + 1, order);
    return long_run_gain * innovation * weights.colwise().squaredNorm();
  }

  VectorXd coefficients;
  double innovation = 0;
  double long_run_gain = 1;
};

}  // namespace

StandardErrors::StandardErrors(const Eigen::Ref<const MatrixXd>& curvature, const std::vector<MatrixXd>& rows,
                               const Order& records, double noise_variance, double most_inflation)
    : of_weight(VectorXd::Constant(curvature.rows(), std::numeric_limits<double>::infinity())) {
  // A weight without any effect would make J'J singular, though it hides nothing of the others.
  const Index size = curvature.rows();
  const VectorXd is_idle = (curvature.diagonal().array() == 0).cast<double>();
  Cholesky cholesky;
  if (!cholesky.factorise(curvature, is_idle)) return;
  MatrixXd inverse(size, size);
  for (Index n = 0; n < size; ++n) inverse.col(n) = cholesky.solve(VectorXd::Unit(size, n));

  VectorXd within_records = VectorXd::Zero(size);
  MatrixXd by_record;
  for (const MatrixXd& own : rows) {
    const Series series(own, records);
    if (series.residuals.size() == 0) continue;
    are_serial = are_serial || series.is_serial();
    const MatrixXd influence = series.jacobian * inverse;
    const Autoregression noise(series);
    if (by_record.size() == 0) by_record.setZero(size, std::ssize(series.lengths));
    Index record = 0;
    series.for_each_record([&](Index first, Index length) {
      within_records += noise.variance_of(influence.middleRows(first, length));
      by_record.col(record++) +=
          influence.middleRows(first, length).transpose() * series.residuals.segment(first, length);
    });
  }

  VectorXd variance = noise_variance * inverse.diagonal();
  if (are_serial) {
    const auto count = static_cast<double>(by_record.cols());
    variance = variance.cwiseMax(within_records);
    // The fit takes up the scatter of as many records as it has weights.
    const double freedom = std::max(count - static_cast<double>(size), count / 2);
    if (count > 1) variance = variance.cwiseMax(count / freedom * by_record.rowwise().squaredNorm());
  }
  for (Index n = 0; n < size; ++n) {
    if (is_idle[n] == 0 && inverse(n, n) * curvature(n, n) < most_inflation) of_weight[n] = std::sqrt(variance[n]);
  }
  are_serial = are_serial && of_weight.array().isFinite().any();
}

}  // namespace weft
