#include <algorithm>
#include <functional>

#include "weft/models/report/errors.hpp"
#include "weft/models/report/page.hpp"
#include "weft/models/report/text.hpp"

namespace weft {
namespace {

using namespace reporting;

Html tests(const std::vector<Comparison>& comparisons) {
  constexpr std::size_t most_rows = 500;
  std::vector<Cells> rows{{"column", "part", "rows", "RMSE of A", "RMSE of B", "p: signed ranks", "p: t", "p: KS",
                           "p: A is N(0, 1)", "p: B is N(0, 1)"}};
  for (const Comparison& c : first_of(comparisons, most_rows)) {
    Cells& row = rows.emplace_back(Cells{c.column, c.label, grouped(c.rows.size()), brief(c.rmse_a), brief(c.rmse_b)});
    for (const TestResult& test : {c.paired, c.t, c.ks, c.normal_a, c.normal_b}) row.push_back(brief(test.p));
  }
  const std::string caption =
      "Each p is two-sided. Signed ranks ask whether one model is nearer, row by row; t whether the errors "
      "have the same mean; Kolmogorov-Smirnov (KS) whether they have the same distribution. A large p does not show "
      "that the models are alike.";
  return figure(table(rows, 2), caption + only_first(most_rows, comparisons.size(), "comparison"));
}

Numbers error_sizes(const Numbers& measured, const Numbers& predicted) {
  Numbers sizes = residuals(measured, predicted);
  for (double& size : sizes) size = std::abs(size);
  return sizes;
}

/// The percentage of rows whose error is no greater than each of `sizes`.
Series cumulative(Numbers sizes, std::size_t colour) {
  const auto rows = static_cast<double>(sizes.size());
  std::erase_if(sizes, std::not_fn(Extent::admits));
  std::ranges::sort(sizes);
  Numbers shares = counting(1, sizes.size());
  for (double& share : shares) share *= 100 / rows;
  return {Mark::line, std::move(sizes), std::move(shares), colour};
}

void add_charts(const Comparison& c, std::vector<Chart>& charts) {
  const Numbers a = error_sizes(c.measured, c.a);
  const Numbers b = error_sizes(c.measured, c.b);
  const std::string error = "|error| in " + c.column;
  charts.emplace_back(agreement_chart(c.column, c.measured)).series = {{Mark::dots, c.measured, c.a, 0, "A"},
                                                                       {Mark::dots, c.measured, c.b, 1, "B"}};
  charts.push_back({{}, {"A's " + error}, {"B's " + error}, {{Mark::dots, a, b, black}}, Guide::diagonal});
  charts.push_back({{}, {error}, {"% of rows within it"}, {cumulative(a, 0), cumulative(b, 1)}});
}

}  // namespace

std::string report(const std::vector<Comparison>& comparisons, const std::string& name_a, const std::string& name_b,
                   const ReportOptions& options) {
  constexpr std::size_t most_charted = 4;
  std::vector<Chart> charts;
  std::size_t columns = 0;
  for (const Comparison& comparison : comparisons) {
    if (comparison.label.empty() && ++columns <= most_charted) add_charts(comparison, charts);
  }
  const std::string caption = "In the middle chart, A is nearer on the rows above the dashed line." +
                              only_first(most_charted, columns, "column");
  return page(options, list({{"A", name_a}, {"B", name_b}}) + section("Errors", tests(comparisons)) +
                           section("Row by row", figure(std::move(charts), caption)));
}

}  // namespace weft
