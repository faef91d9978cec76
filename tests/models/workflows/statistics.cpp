#include <algorithm>
#include <numeric>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// Measured less predicted, for one column of the paper's Table 3 or 4.
Numbers errors(int table, const std::string& size, const std::string& net) {
  const Table measured = read_table(example("rolling/grain_size.csv"));
  const Table predicted =
      read_table(example(table == 3 ? "rolling/table3_grain_4-7-4-2.csv" : "rolling/table4_grain_4-9-9-2.csv"));
  const Table::Column& by_net = predicted.column(size + "_" + net + "_um");
  Numbers result;
  for (std::size_t row = 0; row < predicted.rows(); ++row) {
    const auto is_specimen = [&](std::size_t other) {
      return std::ranges::all_of(
          std::array{"material", "thickness_reduction_pct", "liquid_fraction_pct"},
          [&](const char* name) { return measured.column(name).number(other) == predicted.column(name).number(row); });
    };
    std::size_t specimen = 0;
    while (!is_specimen(specimen)) ++specimen;
    result.push_back(measured.column(size + "_grain_um").number(specimen) - by_net.number(row));
  }
  return result;
}

void check_result(const TestResult& result, double statistic, double p) {
  CHECK(std::abs(result.statistic - statistic) < 1e-6);
  CHECK(std::abs(result.p - p) < 1e-6);
}

Numbers counting(std::size_t count, double first) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace

TEST_CASE("two-sample t on the paper's errors") {
  const auto test = [](int table, const char* size) {
    return two_sample_t(errors(table, size, "ann"), errors(table, size, "hrnn"));
  };
  check_result(test(3, "large"), 0.056342, 0.955314);
  check_result(test(3, "small"), -0.034336, 0.972758);
  check_result(test(4, "large"), -0.002808, 0.997772);
  check_result(test(4, "small"), -0.108490, 0.914079);
}

TEST_CASE("one-sample Kolmogorov-Smirnov on the paper's errors") {
  check_result(one_sample_ks(errors(3, "large", "ann")), 0.133480, 0.737028);
  check_result(one_sample_ks(errors(3, "large", "hrnn")), 0.123348, 0.815779);
  check_result(one_sample_ks(errors(3, "small", "hrnn")), 0.244817, 0.094290);
  check_result(one_sample_ks(errors(3, "small", "ann")), 0.243293, 0.097885);
  CHECK(one_sample_ks(errors(4, "large", "ann")).p < 1e-6);
  CHECK(one_sample_ks(errors(4, "small", "ann")).p == near(0.0153, 0.005));
  CHECK(one_sample_ks(errors(4, "small", "hrnn")).p == near(0.0439, 0.002));
}

TEST_CASE("two-sample Kolmogorov-Smirnov on the paper's errors") {
  const auto test = [](int table, const char* size) {
    return asymptotic_two_sample_ks(errors(table, size, "ann"), errors(table, size, "hrnn"));
  };
  check_result(test(3, "large"), 2.0 / 24, 0.999990);
  check_result(test(4, "small"), 2.0 / 24, 0.999990);
  check_result(test(3, "small"), 1.0 / 24, 1);
  check_result(asymptotic_two_sample_ks(errors(3, "large", "hrnn"), errors(3, "small", "hrnn")), 8.0 / 24, 0.109433);
  check_result(asymptotic_two_sample_ks(counting(26, 0), counting(26, 7)), 7.0 / 26, 0.258138);
  check_result(asymptotic_two_sample_ks(counting(26, 0), counting(26, 4)), 4.0 / 26, 0.892177);
}

TEST_CASE("two-sample Kolmogorov-Smirnov gives SciPy's exact p") {
  check_result(two_sample_ks(counting(5, 0), counting(5, 3.5)), 0.8, 0.079365);
  check_result(two_sample_ks(counting(26, 0), counting(26, 6.5)), 7.0 / 26, 0.307123);
  check_result(two_sample_ks(counting(1000, 0), counting(900, 70.5)), 0.071, 0.015918);
  check_result(two_sample_ks(counting(5, 0), counting(5, 0)), 0, 1);
}

TEST_CASE("paired tests agree with counting by hand") {
  // Of the 32 ways to sign five ranks, three have a negative sum of at most 2.
  check_result(signed_rank(Numbers{1, -2, 3, 4, 5, 0}, Numbers(6)), 13, 2 * 3.0 / 32);
  check_result(signed_rank(Numbers{1, 1, -1}, Numbers(3)), 4, 1);
  // The normal approximation takes over from the exact sum without a jump.
  CHECK(signed_rank(counting(201, -89.75), Numbers(201)).p ==
        near(signed_rank(counting(200, -89.25), Numbers(200)).p, 0.1));
  // With one degree of freedom t is Cauchy: p = 1 - 2 atan(t) / pi.
  check_result(paired_t(Numbers{1, 3}, Numbers{1, 1}), 1, 0.5);
}

TEST_CASE("percentage differences are those that the paper prints") {
  const Table table = read_table(example("rolling/table4_grain_4-9-9-2.csv"));
  const Numbers found =
      percent_differences(table.column("large_ann_um").numbers(), table.column("large_hrnn_um").numbers());
  CHECK(difference(found, table.column("large_diff_pct").numbers()) < 1e-5);
}

}  // namespace weft::test
