#pragma once

#include "weft/models/core/score.hpp"
#include "weft/models/workflows/statistics.hpp"

namespace weft {

/// Two models, A and B, on one column of some rows. An error is the measured value less the predicted one.
struct Comparison {
  std::string column;
  std::string label;  // as in `Scores`
  std::vector<std::size_t> rows;
  std::vector<double> measured;
  std::vector<double> a;
  std::vector<double> b;
  std::vector<double> percent_differences;

  double rmse_a = 0;
  double rmse_b = 0;
  TestResult t{};   // two-sample, on the errors
  TestResult ks{};  // two-sample, on the errors
  TestResult asymptotic_ks{};
  TestResult normal_a{};  // A's errors against N(0, 1)
  TestResult normal_b{};
  TestResult paired{};  // signed ranks, on the sizes of the errors: is one model nearer?
};

/// One comparison for each numeric column that both predict: on all rows, then on each part.
std::vector<Comparison> compare(const Model& a, const Model& b, const Table& table, const ScoreOptions& options = {});

}  // namespace weft
