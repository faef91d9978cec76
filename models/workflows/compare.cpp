#include "weft/models/workflows/compare.hpp"

#include <algorithm>
#include <cmath>

#include "weft/models/core/predict.hpp"

namespace weft {
namespace {

struct Errors {
  Errors(Sample measured, Sample predicted) {
    for (std::size_t n = 0; n < measured.size(); ++n) {
      sizes.push_back(std::abs(values.emplace_back(measured[n] - predicted[n])));
      mse += sizes.back() * sizes.back() / static_cast<double>(measured.size());
    }
  }

  std::vector<double> values;
  std::vector<double> sizes;
  double mse = 0;
};

void add_statistics(Comparison& result) {
  const Errors a(result.measured, result.a);
  const Errors b(result.measured, result.b);
  result.percent_differences = percent_differences(result.a, result.b);
  result.rmse_a = std::sqrt(a.mse);
  result.rmse_b = std::sqrt(b.mse);
  result.t = two_sample_t(a.values, b.values);
  result.ks = two_sample_ks(a.values, b.values);
  result.asymptotic_ks = asymptotic_two_sample_ks(a.values, b.values);
  result.normal_a = one_sample_ks(a.values);
  result.normal_b = one_sample_ks(b.values);
  result.paired = signed_rank(a.sizes, b.sizes);
}

}  // namespace

std::vector<Comparison> compare(const Model& a, const Model& b, const Table& table, const ScoreOptions& options) {
  const Table marked = table.with_missing(a.markers).with_missing(b.markers);
  for (const Model* model : {&a, &b}) {
    for (const Caution& caution : cautions(*model, table)) {
      if (caution.fault) throw Error(*caution.fault);
    }
  }
  const Table by_a = predict(a, table, {options.warmup});
  const Table by_b = predict(b, table, {options.warmup});
  const Rows rows = Rows::all(table, a.sequence.declared ? a.sequence : b.sequence);
  std::vector<Comparison> results;
  for (const auto& [label, positions] : scored_parts(table, rows, options)) {
    for (const std::string& name : by_a.names()) {
      if (!by_b.has(name) || by_a.column(name).is_text()) continue;
      const std::array columns{&marked.column(name), &by_a.column(name), &by_b.column(name)};
      Comparison& result = results.emplace_back(Comparison{name, label});
      for (const std::size_t position : positions) {
        const std::size_t row = result.rows.emplace_back(rows.rows[position]);
        result.measured.push_back(columns[0]->number(row));
        result.a.push_back(columns[1]->number(row));
        result.b.push_back(columns[2]->number(row));
      }
      add_statistics(result);
    }
  }
  if (results.empty()) throw Error("the two models predict no column of numbers in common");
  return results;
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

}  // namespace weft
