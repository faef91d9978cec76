#pragma once

// Private to solvers/, since it shows Eigen.

#include <Eigen/Core>

#include "weft/models/train/stepper.hpp"

namespace weft {

/// Sums J'J and J'r a block of rows at a time, so that its memory does not grow with the rows.
///
/// Independent rows get their Jacobian in reverse mode, one residual at a time. Through time that would take a pass for
/// each step, so there the sensitivities to all weights run forward beside the state, one weight to a vector lane.
/// So they do where a residual needs other rows, and all rows are then one block.
class NormalEquations {
 public:
  NormalEquations(const Problem& problem, const Value& residuals);

  void compile(const ExecutorOptions& options);
  /// Its variables must be kept up to date by the caller.
  Executor& jacobian() { return *jacobian_; }

  /// The lower triangle of [J r]'[J r]: J'J, with r'J in a last row.
  void accumulate(Eigen::MatrixXd& sums);
  /// The same, and also returns [J r] itself for each residual, with its rows in the order of the problem's pieces.
  std::vector<Eigen::MatrixXd> rows(Eigen::MatrixXd& sums);

 private:
  void plan_reverse(const Value& residuals);
  void plan_forward(const Value& residuals);
  void plan_products();
  void add_independent_rows();
  void add_records();
  void add_coupled_rows();
  void point_at(std::size_t row, Ports& ports) const;
  void add_block(std::size_t rows, std::size_t residual);

  Problem problem_;
  std::size_t residuals_;
  enum class Coupling : std::uint8_t { none, earlier_steps, all_rows } coupling_;
  std::size_t block_rows_;
  Order block_order_;

  Program jacobian_program_;
  Pass jacobian_;
  std::vector<std::size_t> input_widths_;
  /// A row of [J r] lies in several pieces, each in a buffer of its own. Through time, each residual has its own set.
  std::vector<std::size_t> piece_widths_;
  std::vector<std::vector<double>> buffers_;

  Program products_program_;
  Pass products_;
  std::vector<std::size_t> panel_firsts_;
  std::vector<std::vector<double>> kept_;  // during `rows`: of each residual, a row after another
};

}  // namespace weft
