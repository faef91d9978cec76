#include "weft/models/workflows/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include <boost/math/distributions/students_t.hpp>

#include "weft/graph/ir/error.hpp"

namespace weft {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

double count(Sample x) { return static_cast<double>(x.size()); }
double mean(Sample x) { return std::reduce(x.begin(), x.end()) / count(x); }
double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double squared_deviations(Sample x) {
  return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(),
                               [m = mean(x)](double v) { return (v - m) * (v - m); });
}

std::vector<double> sorted(Sample x) {
  if (!std::ranges::all_of(x, [](double v) { return std::isfinite(v); }))
    throw Error("a sample must be finite numbers");
  std::vector<double> result(x.begin(), x.end());
  std::ranges::sort(result);
  return result;
}

template <class Combine>
std::vector<double> pairwise(Sample a, Sample b, Combine combine) {
  if (a.size() != b.size()) throw Error("paired samples must be of one size");
  std::vector<double> result(a.size());
  std::ranges::transform(a, b, result.begin(), combine);
  return result;
}

TestResult t_test(double difference, double variance, double freedom) {
  const double t = difference == 0 ? 0 : difference / std::sqrt(variance);
  if (freedom < 1 || std::isnan(t)) return {nan, nan};
  return {t, std::isinf(t) ? 0 : 2 * cdf(boost::math::students_t(freedom), -std::abs(t))};
}

/// The chance that D exceeds `d` for an effective sample size `n`: Kolmogorov's limit, with Stephens's correction.
double kolmogorov_tail(double d, double n) {
  const double x = (std::sqrt(n) + 0.12 + 0.11 / std::sqrt(n)) * d;
  if (x < 0.1) return 1;  // to all digits, and the series would need ever more terms
  double p = 0;
  for (int j = 100; j >= 1; --j) p = 2 * std::exp(-2.0 * j * j * x * x) - p;
  return std::clamp(p, 0.0, 1.0);
}

/// The chance that D stays below `d` for `n` values. It does if the i-th smallest value, from 1, lies between
/// i / n - d and (i - 1) / n + d. So a Poisson count of values is followed from one such bound to the next, dropping
/// the counts that break one, and is then conditioned on ending at n.
double kolmogorov_exact(double d, std::size_t n) {
  const auto size = static_cast<double>(n);
  std::vector<double> times{size};
  for (std::size_t i = 0; i <= n; ++i) {
    for (const double time : {static_cast<double>(i) - size * d, static_cast<double>(i) + size * d}) {
      if (time > 0 && time < size) times.push_back(time);
    }
  }
  std::ranges::sort(times);

  constexpr std::size_t most_arrivals = 25;  // in a gap of at most 1, more have a chance below 1e-25
  constexpr double slack = 1e-9;
  std::vector<double> chance(n + 1);
  chance[0] = 1;
  double now = 0;
  for (const double time : times) {
    const double gap = time - std::exchange(now, time);
    for (std::size_t arrived = n + 1; arrived-- > 0;) {
      double total = 0;
      if (std::abs(static_cast<double>(arrived) - time) < size * d - slack) {
        double poisson = std::exp(-gap);
        for (std::size_t more = 0; more <= std::min(arrived, most_arrivals); ++more) {
          total += chance[arrived - more] * poisson;
          poisson *= gap / static_cast<double>(more + 1);
        }
      }
      chance[arrived] = total;
    }
  }
  return chance[n] / std::exp(size * std::log(size) - size - boost::math::lgamma(size + 1));
}

/// The chance that D is at least `d` for samples of `m` and `n` values. Merging them in order is a path from (0, 0) to
/// (m, n), and all paths are equally likely. This follows the share of the paths to (i, j) that have been as far as `d`
/// from the diagonal; a share i / (i + j) of them come from (i - 1, j).
double smirnov_exact(double d, std::size_t m, std::size_t n) {
  const auto limit = static_cast<std::size_t>(std::round(d * static_cast<double>(m * n)));
  std::vector<double> strayed(n + 1);
  for (std::size_t i = 0; i <= m; ++i) {
    for (std::size_t j = 0; j <= n; ++j) {
      if (std::max(i * n, j * m) - std::min(i * n, j * m) >= limit) {
        strayed[j] = 1;
      } else if (j > 0) {
        strayed[j] = std::lerp(strayed[j - 1], strayed[j], static_cast<double>(i) / static_cast<double>(i + j));
      }
    }
  }
  return strayed[n];
}

}  // namespace

TestResult two_sample_t(Sample a, Sample b) {
  const double freedom = count(a) + count(b) - 2;
  const double pooled = (squared_deviations(a) + squared_deviations(b)) / freedom;
  return t_test(mean(a) - mean(b), pooled * (1 / count(a) + 1 / count(b)), freedom);
}

TestResult paired_t(Sample a, Sample b) {
  const std::vector<double> d = pairwise(a, b, std::minus());
  return t_test(mean(d), squared_deviations(d) / (count(d) - 1) / count(d), count(d) - 1);
}

TestResult signed_rank(Sample a, Sample b) {
  std::vector<double> d = sorted(pairwise(a, b, std::minus()));
  std::erase(d, 0.0);
  const auto magnitude = [](double x) { return std::abs(x); };
  std::ranges::sort(d, {}, magnitude);
  std::vector<std::size_t> ranks;  // doubled, so that shared ones are whole
  std::size_t positive = 0;
  double variance = 0;
  for (const double x : d) {
    const auto tied = std::ranges::equal_range(d, std::abs(x), {}, magnitude);
    const std::size_t rank =
        ranks.emplace_back(2 * static_cast<std::size_t>(tied.begin() - d.begin()) + tied.size() + 1);
    positive += x > 0 ? rank : 0;
    variance += std::pow(static_cast<double>(rank) / 2, 2);
  }
  const std::size_t total = d.size() * (d.size() + 1);
  const std::size_t lesser = std::min(positive, total - positive);
  const double statistic = static_cast<double>(positive) / 2;
  constexpr std::size_t most_exact = 200;
  if (d.size() > most_exact) {
    return {statistic,
            2 * normal_cdf((static_cast<double>(lesser) - static_cast<double>(total) / 2) / std::sqrt(variance))};
  }
  // Each difference is positive with chance 1/2.
  std::vector<double> chance(lesser + 1);
  chance[0] = 1;
  for (const std::size_t rank : ranks) {
    for (std::size_t sum = chance.size(); sum-- > 0;)
      chance[sum] = (chance[sum] + (sum >= rank ? chance[sum - rank] : 0)) / 2;
  }
  return {statistic, std::min(1.0, 2 * std::reduce(chance.begin(), chance.end()))};
}

TestResult one_sample_ks(Sample x) {
  if (x.empty()) return {nan, nan};
  double d = 0;
  double below = 0;
  for (const double value : sorted(x)) {
    d = std::max({d, normal_cdf(value) - below / count(x), (below + 1) / count(x) - normal_cdf(value)});
    ++below;
  }
  constexpr std::size_t most_exact = 1000;
  if (x.size() > most_exact) return {d, kolmogorov_tail(d, count(x))};
  return {d, std::clamp(1 - kolmogorov_exact(d, x.size()), 0.0, 1.0)};
}

TestResult two_sample_ks(Sample a, Sample b) {
  constexpr std::size_t most_exact = 10'000'000;
  const TestResult rough = asymptotic_two_sample_ks(a, b);
  if (std::isnan(rough.p) || a.size() * b.size() > most_exact) return rough;
  return {rough.statistic, smirnov_exact(rough.statistic, a.size(), b.size())};
}

TestResult asymptotic_two_sample_ks(Sample a, Sample b) {
  if (a.empty() || b.empty()) return {nan, nan};
  const std::array samples{sorted(a), sorted(b)};
  const auto share = [](const std::vector<double>& x, double limit) {
    return static_cast<double>(std::ranges::upper_bound(x, limit) - x.begin()) / count(x);
  };
  double d = 0;
  for (const std::vector<double>& sample : samples) {
    for (const double value : sample) d = std::max(d, std::abs(share(samples[0], value) - share(samples[1], value)));
  }
  return {d, kolmogorov_tail(d, count(a) * count(b) / (count(a) + count(b)))};
}

std::vector<double> percent_differences(Sample a, Sample b) {
  return pairwise(a, b, [](double x, double y) { return x == y ? 0 : 100 * (x - y) / x; });
}

Spread spread_of(std::vector<double> x) {
  std::erase_if(x, [](double value) { return std::isnan(value); });
  if (x.empty()) return {nan, nan, nan};
  std::ranges::sort(x);
  return {(x[(x.size() - 1) / 2] + x[x.size() / 2]) / 2, x.front(), x.back()};
}

}  // namespace weft
