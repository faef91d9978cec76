#pragma once

#include <span>
#include <vector>

// Tests on samples of errors. Every p is two-sided, and NaN if the samples are too small to have one.
namespace weft {

using Sample = std::span<const double>;

struct TestResult {
  double statistic;
  double p;
};

/// Student's t with pooled variance, for equal means of independent samples.
TestResult two_sample_t(Sample a, Sample b);
/// Student's t on the differences a - b.
TestResult paired_t(Sample a, Sample b);
/// Wilcoxon's test on the differences a - b, which assumes no distribution. The statistic is the rank sum of the
/// positive ones. Zeros are dropped, and ties share their ranks. Exact for up to 200 differences.
TestResult signed_rank(Sample a, Sample b);

/// Kolmogorov-Smirnov against the normal distribution with mean 0 and deviation 1. Exact for up to 1,000 values.
TestResult one_sample_ks(Sample x);
/// Kolmogorov-Smirnov. Exact, for samples without ties, while the product of their sizes is at most ten million.
TestResult two_sample_ks(Sample a, Sample b);
/// The same with p from Stephens's approximation at any size, as in MATLAB's kstest2.
TestResult asymptotic_two_sample_ks(Sample a, Sample b);

/// 100 (a - b) / a for each pair.
std::vector<double> percent_differences(Sample a, Sample b);

struct Spread {
  double median;
  double least;
  double greatest;
};
/// All NaN for no values.
Spread spread_of(std::vector<double> x);

}  // namespace weft
