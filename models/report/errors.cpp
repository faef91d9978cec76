#include "weft/models/report/errors.hpp"

#include <algorithm>

#include "weft/models/report/page.hpp"
#include "weft/models/report/text.hpp"
#include "weft/models/workflows/statistics.hpp"

namespace weft::reporting {
namespace {

constexpr std::size_t most_charted = 4;

using Selection = std::vector<const Reading*>;

bool is_scored_number(const Reading& reading) { return reading.scored > 0 && !reading.is_text(); }

template <class Suits>
Selection select(const std::vector<Reading>& readings, Suits suits) {
  Selection selection;
  for (const Reading& reading : readings) {
    if (suits(reading)) selection.push_back(&reading);
  }
  return selection;
}

/// Keeps the `most` that fit worst, in their order, and returns a sentence about it if any was dropped.
std::string keep_worst(Selection& selection, std::size_t most) {
  const std::size_t count = selection.size();
  if (count <= most) return {};
  std::ranges::stable_sort(selection, {}, [](const Reading* reading) {
    const double fit = reading->score.accuracy.value_or(reading->score.r2);
    return reading->scored == 0 || std::isnan(fit) ? 1 : fit;
  });
  selection.resize(most);
  std::ranges::sort(selection);
  return fmt::format(" Of {} columns, these are the {} that fit worst.", grouped(count), most);
}

/// Where the residual is largest in size.
std::size_t worst_of(const Numbers& residuals) {
  const auto worst = std::ranges::max_element(residuals, {}, [](double x) { return std::isnan(x) ? 0 : std::abs(x); });
  return static_cast<std::size_t>(worst - residuals.begin());
}

/// For columns that are too many to chart each, such as a spectrum: the error of each, and the row that is worst.
Html across_columns(const Selection& selection, const Sides& sides) {
  Axis columns{"column"};
  Numbers rmse;
  Numbers squares(selection[0]->computed.size());
  for (const Reading* reading : selection) {
    columns.labels.push_back(reading->feature.name);
    rmse.push_back(reading->score.rmse);
    for (std::size_t n = 0; n < squares.size(); ++n)
      squares[n] += std::fmax(std::pow(reading->measured[n] - reading->computed[n], 2), 0);
  }
  const std::size_t worst = worst_of(squares);
  const Numbers positions = counting(0, selection.size());
  Series measured{Mark::line, positions, {}, black, sides.measured};
  Series computed{Mark::dots, positions, {}, 1, sides.computed};
  for (const Reading* reading : selection) {
    measured.y.push_back(reading->measured[worst]);
    computed.y.push_back(reading->computed[worst]);
  }
  return figure({{"All rows", columns, {"RMSE"}, {{Mark::dots, positions, rmse}}, Guide::zero, {}, page_width / 2},
                 {"The worst row", columns, {"value"}, {measured, computed}, Guide::none, {}, page_width / 2}},
                "Every column, each in its own units.");
}

Html confusion_table(const Reading& reading) {
  constexpr std::size_t most_labels = 12;
  const std::vector<std::string>& labels = reading.feature.labels;
  std::vector counts(labels.size(), std::vector<std::size_t>(labels.size()));
  for (std::size_t n = 0; n < reading.measured.size(); ++n) {
    if (std::isnan(reading.measured[n] + reading.computed[n])) continue;
    ++counts[static_cast<std::size_t>(reading.measured[n])][static_cast<std::size_t>(reading.computed[n])];
  }
  if (labels.size() <= most_labels) {
    std::vector<Cells> rows{{"measured ↓  predicted →"}};
    for (std::size_t n = 0; n < labels.size(); ++n) {
      rows[0].push_back(labels[n]);
      std::ranges::transform(counts[n], std::back_inserter(rows.emplace_back(Cells{labels[n]})), grouped);
    }
    return figure(table(rows), "Rows by their " + reading.feature.name + ". Those on the diagonal are right.");
  }
  std::multimap<std::size_t, Cells, std::greater<>> mistakes;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    for (std::size_t j = 0; j < labels.size(); ++j) {
      if (i != j && counts[i][j] > 0)
        mistakes.emplace(counts[i][j], Cells{labels[i], labels[j], grouped(counts[i][j])});
    }
  }
  std::vector<Cells> rows{{"measured", "predicted", "rows"}};
  for (const auto& [count, cells] : mistakes) {
    if (rows.size() <= most_labels) rows.push_back(cells);
  }
  return figure(table(rows, 2), fmt::format("The most common mistakes among the {} of {}.",
                                            counted(labels.size(), "label"), reading.feature.name));
}

Chart trace(const Reading& reading, std::size_t first, std::size_t count) {
  const auto part = [&](const Numbers& numbers) {
    const auto stretch = std::span(numbers).subspan(first, count);
    return Numbers(stretch.begin(), stretch.end());
  };
  const Numbers steps = counting(static_cast<double>(first), count);
  Chart chart{.x = {.title = "step", .counts = true}, .y = {reading.feature.name}, .width = page_width, .height = 220};
  if (reading.scored > 0) chart.series.push_back({Mark::line, steps, part(reading.measured), black, "measured"});
  chart.series.push_back({Mark::line, steps, part(reading.computed), 1, "simulated"});
  return chart;
}

}  // namespace

Chart agreement_chart(const std::string& column, const Numbers& measured, const Sides& sides) {
  Chart chart{.x = {sides.measured + " " + column}, .y = {sides.computed + " " + column}, .guide = Guide::diagonal};
  // Logarithms suit values that would else crowd into one corner.
  if (const Spread spread = spread_of(measured); spread.median < spread.greatest / 10)
    chart.x.log_beyond = chart.y.log_beyond = 100;
  return chart;
}

Html error_table(const std::vector<Reading>& readings) {
  Selection selection = select(readings, [](const Reading& reading) { return reading.scored > 0; });
  const Selection numbers = select(readings, is_scored_number);
  const std::string dropped = keep_worst(selection, selection.size() <= 12 ? 12 : 6);
  std::vector<Cells> rows{{"column", "rows", "right", "RMSE", "MAE", "largest", "R²"}};
  for (const Reading* reading : selection) {
    const auto& [column, rmse, mae, largest, r2, accuracy] = reading->score;
    rows.push_back(
        accuracy ? Cells{column, grouped(reading->scored), fmt::format("{:.1f}%", 100 * *accuracy)}
                 : Cells{column, grouped(reading->scored), "", brief(rmse), brief(mae), brief(largest), brief(r2)});
  }
  double mse = 0;
  for (const Reading* reading : numbers) mse += std::pow(reading->score.rmse, 2) / static_cast<double>(numbers.size());
  if (numbers.size() > 1)
    rows.push_back({counted(numbers.size(), "column") + " together", "", "", brief(std::sqrt(mse))});
  for (Cells& row : rows) row.resize(rows[0].size());
  return figure(table(rows), (numbers.empty() ? "" : "Errors are in each column's own units.") + dropped);
}

Html agreement(const std::vector<Reading>& readings, const Sides& sides) {
  Selection selection = select(readings, is_scored_number);
  const Html overview = selection.size() > most_charted ? across_columns(selection, sides) : Html();
  const std::string dropped = keep_worst(selection, most_charted);
  std::vector<Chart> charts;
  for (const Reading* reading : selection) {
    Chart pairs = agreement_chart(reading->feature.name, reading->measured, sides);
    pairs.series = {{Mark::dots, reading->measured, reading->computed}};
    const Axis computed = pairs.y;
    const Axis residual{"residual of " + reading->feature.name};
    const Numbers errors = residuals(reading->measured, reading->computed);
    charts.push_back(std::move(pairs));
    charts.push_back({{}, computed, residual, {{Mark::dots, reading->computed, errors}}, Guide::zero});
    charts.push_back({{}, residual, {.title = "rows", .counts = true}, {histogram(errors)}});
  }
  return overview + figure(std::move(charts),
                           fmt::format("A residual is the {} value less the {} one, and is zero on the dashed lines.{}",
                                       sides.measured, sides.computed, dropped));
}

Html confusion(const std::vector<Reading>& readings) {
  Html tables;
  for (const Reading& reading : readings) {
    if (reading.scored > 0 && reading.is_text()) tables += confusion_table(reading);
  }
  return tables;
}

Html traces(const std::vector<Reading>& readings, const Rows& rows, std::size_t warmup) {
  constexpr std::size_t most_marked = 50;
  constexpr std::size_t close_up = 400;
  if (rows.records.empty()) return {};
  const std::size_t steps = rows.rows.size();
  Selection selection = select(readings, [](const Reading& reading) { return !reading.is_text(); });
  const std::string dropped = keep_worst(selection, most_charted);
  std::string caption =
      rows.records.size() == 1 ? "The model runs freely." : "The model runs freely, record after record.";

  std::vector<std::pair<double, double>> starts;
  if (rows.records.size() <= most_marked && (rows.records.size() > 1 || warmup > 0)) {
    double start = 0;
    for (const std::size_t length : rows.records) {
      starts.emplace_back(start, start + static_cast<double>(std::min(warmup, length)));
      start += static_cast<double>(length);
    }
    caption += warmup > 0 ? " The warm-up is shaded." : " Grey lines mark where each begins.";
  }
  std::vector<Chart> charts;
  for (const Reading* reading : selection) {
    charts.emplace_back(trace(*reading, 0, steps)).shaded = starts;
    if (reading->scored == 0 || steps <= 5 * close_up) continue;
    const std::size_t worst = worst_of(residuals(reading->measured, reading->computed));
    const std::size_t first = std::clamp(worst, close_up / 2, steps - close_up / 2) - close_up / 2;
    charts.emplace_back(trace(*reading, first, close_up)).title = "Around the largest error";
  }
  return figure(std::move(charts), caption + dropped);
}

}  // namespace weft::reporting
