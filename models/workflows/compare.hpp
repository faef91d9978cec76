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

/// One of those tests, with its names in JSON and in words.
struct NamedTest {
  const char* key;
  const char* title;
  TestResult Comparison::* result;
};

inline constexpr std::array comparison_tests{
    NamedTest{"signed_rank", "paired: signed ranks of the errors' sizes", &Comparison::paired},
    NamedTest{"two_sample_t", "two-sample t", &Comparison::t},
    NamedTest{"two_sample_ks", "two-sample Kolmogorov-Smirnov", &Comparison::ks},
    NamedTest{"two_sample_ks_asymptotic", "the same, by its asymptotic formula", &Comparison::asymptotic_ks},
    NamedTest{"ks_normal_a", "Kolmogorov-Smirnov, A against N(0, 1)", &Comparison::normal_a},
    NamedTest{"ks_normal_b", "Kolmogorov-Smirnov, B against N(0, 1)", &Comparison::normal_b},
};

/// One comparison for each numeric column that both predict: on all rows, then on each part.
std::vector<Comparison> compare(const Model& a, const Model& b, const Table& table, const ScoreOptions& options = {});

/// Each row's measurement, its two predictions and their difference.
Table row_by_row(const std::vector<Comparison>& comparisons);

}  // namespace weft
