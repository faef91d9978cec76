#include "weft/models/core/numerics/cholesky.hpp"

#include <cmath>

#include "weft/graph/ir/cancel.hpp"

// The loader picks among the clones before a sanitizer is ready for that.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WEFT_FOR_EACH_PROCESSOR __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define WEFT_FOR_EACH_PROCESSOR
#endif

namespace weft {
namespace {

using Eigen::Index;

// A tile of this size stays in registers.
constexpr Index tile_rows = 16;
constexpr Index tile_columns = 4;

/// Left-looking: the columns from `first` on lose their products with all earlier columns, and then with each other.
WEFT_FOR_EACH_PROCESSOR bool factorise_panel(double* matrix, Index height, Index first) {
  const Index top = first / tile_rows * tile_rows;
  double* const panel = matrix + first * height;
  for (Index row = top; row < height; row += tile_rows) {
    Eigen::Matrix<double, tile_rows, tile_columns> sums = decltype(sums)::Zero();
    for (const double* earlier = matrix; earlier != panel; earlier += height) {
#pragma GCC unroll 4
      for (Index j = 0; j < tile_columns; ++j) {
#pragma GCC unroll 16
        for (Index i = 0; i < tile_rows; ++i) sums(i, j) += earlier[row + i] * earlier[first + j];
      }
    }
    for (Index j = 0; j < tile_columns; ++j) {
      for (Index i = 0; i < tile_rows; ++i) panel[j * height + row + i] -= sums(i, j);
    }
  }
  for (Index j = 0; j < tile_columns; ++j) {
    double* const column = panel + j * height;
    for (const double* earlier = panel; earlier != column; earlier += height) {
      const double share = earlier[first + j];
#pragma omp simd
      for (Index i = top; i < height; ++i) column[i] -= share * earlier[i];
    }
    const double pivot = column[first + j];
    if (!(pivot > 0) || std::isinf(pivot)) return false;
    const double scale = 1 / std::sqrt(pivot);
#pragma omp simd
    for (Index i = top; i < height; ++i) column[i] = i < first + j ? 0 : column[i] * scale;
  }
  return true;
}

}  // namespace

bool Cholesky::factorise(const Eigen::Ref<const Eigen::MatrixXd>& a, const Eigen::VectorXd& d) {
  size_ = a.rows();
  const Index height = (size_ + tile_rows - 1) / tile_rows * tile_rows;
  factor_.setZero(height, height);
  for (Index j = 0; j < size_; ++j) factor_.col(j).segment(j, size_ - j) = a.col(j).tail(size_ - j);
  factor_.diagonal().head(size_) += d;
  factor_.diagonal().tail(height - size_).setOnes();
  for (Index first = 0; first < size_; first += tile_columns) {
    throw_if_cancelled();
    if (!factorise_panel(factor_.data(), height, first)) return false;
  }
  return true;
}

Eigen::VectorXd Cholesky::solve(const Eigen::VectorXd& b) const {
  const auto lower = factor_.topLeftCorner(size_, size_).triangularView<Eigen::Lower>();
  return lower.transpose().solve(lower.solve(b));
}

// The diagonal of (L L')^-1 is the squared norms of the columns of L^-1.
Eigen::VectorXd Cholesky::inverse_diagonal() const {
  constexpr Index panel = 32;
  Eigen::VectorXd diagonal(size_);
  for (Index first = 0; first < size_; first += panel) {
    throw_if_cancelled();
    const Index rest = size_ - first;
    Eigen::MatrixXd columns = Eigen::MatrixXd::Identity(rest, std::min(panel, rest));
    factor_.block(first, first, rest, rest).triangularView<Eigen::Lower>().solveInPlace(columns);
    diagonal.segment(first, columns.cols()) = columns.colwise().squaredNorm();
  }
  return diagonal;
}

}  // namespace weft
