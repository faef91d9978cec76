#include "weft/models/workflows/compare.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "input.hpp"
#include "output.hpp"
#include "weft/models/formats/weft_file.hpp"

namespace weft::cli {
namespace {

struct Test {
  const char* key;
  const char* title;
  TestResult Comparison::* result;
};

constexpr std::array tests{
    Test{"signed_rank", "paired: signed ranks of the errors' sizes", &Comparison::paired},
    Test{"two_sample_t", "two-sample t", &Comparison::t},
    Test{"two_sample_ks", "two-sample Kolmogorov-Smirnov", &Comparison::ks},
    Test{"two_sample_ks_asymptotic", "the same, by its asymptotic formula", &Comparison::asymptotic_ks},
    Test{"ks_normal_a", "Kolmogorov-Smirnov, A against N(0, 1)", &Comparison::normal_a},
    Test{"ks_normal_b", "Kolmogorov-Smirnov, B against N(0, 1)", &Comparison::normal_b},
};

Json as_json(const Comparison& c) {
  Json json{{"rows", c.rows.size()},
            {"rmse_a", c.rmse_a},
            {"rmse_b", c.rmse_b},
            {"percent_differences", c.percent_differences}};
  for (const auto& [key, title, result] : tests)
    json[key] = {{"statistic", (c.*result).statistic}, {"p", (c.*result).p}};
  return json;
}

std::string as_text(const Comparison& c, const std::string& by) {
  const Spread percent = spread_of(c.percent_differences);
  std::vector<std::vector<std::string>> rows{{"  test of the errors", "statistic", "p"}};
  for (const auto& [key, title, result] : tests) {
    rows.push_back({std::string("  ") + title, brief((c.*result).statistic), brief((c.*result).p)});
  }
  return fmt::format("{}{}, {} rows: RMSE {} for A, {} for B; 100 (A - B) / A from {} to {}\n{}\n", c.column,
                     c.label.empty() ? "" : fmt::format(" where {} = {}", by, c.label), c.rows.size(), brief(c.rmse_a),
                     brief(c.rmse_b), brief(percent.least), brief(percent.greatest), aligned(rows));
}

Table row_by_row(const std::vector<Comparison>& comparisons) {
  std::vector<double> numbers;
  for (const std::size_t row : comparisons[0].rows) numbers.push_back(static_cast<double>(row + 1));
  Table table({{"row", numbers}});
  for (const Comparison& c : comparisons) {
    if (!c.label.empty()) continue;
    table.add({c.column, c.measured});
    table.add({c.column + "_a", c.a});
    table.add({c.column + "_b", c.b});
    table.add({c.column + "_diff_pct", c.percent_differences});
  }
  return table;
}

}  // namespace

void compare(const Arguments& arguments) {
  if (!arguments.report.empty())
    check_output(arguments.report, {arguments.model, arguments.other_model, arguments.data});
  const Model a = load(arguments.model);
  const Model b = load(arguments.other_model);
  const auto comparisons = weft::compare(a, b, read_data(arguments), {arguments.warmup, arguments.by});
  write_report(arguments, [&](const ReportOptions& page) {
    return weft::report(comparisons, arguments.model, arguments.other_model, page);
  });
  if (arguments.rows) return print_table(row_by_row(comparisons), arguments.json);
  Json json;
  std::string text;
  for (const Comparison& c : comparisons) {
    (c.label.empty() ? json : json["by"][c.label])["columns"][c.column] = as_json(c);
    text += as_text(c, arguments.by);
  }
  arguments.json ? print_json(json) : print(text + "A large p does not show that the models are alike.\n");
}

}  // namespace weft::cli
