#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "weft/models/report/curves.hpp"
#include "weft/models/report/page.hpp"
#include "weft/models/report/text.hpp"
#include "weft/models/workflows/search/measures.hpp"

namespace weft {
namespace {

using namespace reporting;

using Variants = std::span<const VariantResult>;

std::string name_of(std::span<const std::string> options) { return fmt::format("{}", fmt::join(options, ", ")); }

std::string cell(const Numbers& figures) {
  const auto [median, least, greatest] = spread_of(figures);
  const auto text = [](double x) { return std::abs(x) < 100 ? fmt::format("{:.3g}", x) : brief(std::round(x)); };
  return std::isnan(median) ? "" : fmt::format("{} [{}, {}]", text(median), text(least), text(greatest));
}

Html overview(const StudyResult& study) {
  constexpr std::size_t most_rows = 1000;
  std::vector<Cells> rows{study.dimensions};
  rows[0].insert(rows[0].end(), {"met", "diverged"});
  for (const Measure& measure : measures()) rows[0].emplace_back(measure.title);
  rows[0].insert(rows[0].end(), {"plant calls", "seconds"});
  for (const VariantResult& variant : first_of(study.variants, most_rows)) {
    const auto met = std::ranges::count_if(variant.trials, [](const Trial& t) { return t.epochs.has_value(); });
    const auto diverged = std::ranges::count_if(variant.trials, &Trial::diverged);
    Cells& row = rows.emplace_back(variant.options);
    row.push_back(variant.has_target ? fmt::format("{}/{}", met, variant.trials.size()) : "");
    row.push_back(diverged > 0 ? fmt::format("{}", diverged) : "");
    for (const Measure& measure : measures()) row.push_back(cell(measure.over(variant)));
    row.push_back(variant.plant_calls > 0 ? brief(variant.plant_calls) : "");
    row.push_back(fmt::format("{:.2f}", variant.seconds));
  }
  return figure(table(rows, study.dimensions.size()), "The median [least, greatest] over the seeds." +
                                                          only_first(most_rows, study.variants.size(), "variant"));
}

Html seeds(const std::vector<VariantResult>& all_variants) {
  constexpr std::size_t most_variants = 60;
  const Variants variants = first_of(all_variants, most_variants);
  const std::string caption =
      "Seeds without this figure are left out." + only_first(variants.size(), all_variants.size(), "variant");
  Html result;
  for (const Measure& measure : measures()) {
    Axis names;
    Series each{Mark::dots, {}, {}, 5, "a seed"};
    Series medians{Mark::dots, {}, {}, black, "median"};
    for (std::size_t n = variants.size(); n-- > 0;) {  // the axis runs upwards
      const Numbers figures = measure.over(variants[n]);
      medians.x.push_back(spread_of(figures).median);
      medians.y.push_back(static_cast<double>(names.labels.size()));
      each.x.insert(each.x.end(), figures.begin(), figures.end());
      each.y.resize(each.x.size(), medians.y.back());
      names.labels.push_back(name_of(variants[n].options));
    }
    if (!measure.shows_spread || Extent(each.x).empty()) continue;
    const double height = 60 + 16 * static_cast<double>(variants.size());
    result += figure(
        {{.x = {measure.title, 20}, .y = names, .series = {each, medians}, .width = page_width, .height = height}},
        caption);
  }
  return result;
}

/// The options of all dimensions but the last, which the variants of one chart share.
std::string family_of(const VariantResult& variant) {
  return name_of(std::span(variant.options).first(std::max<std::size_t>(variant.options.size(), 1) - 1));
}

/// A chart for each stage in which any of `variants` trained.
std::vector<Chart> stage_charts(Variants variants) {
  const std::string family = family_of(variants[0]);
  std::vector<Chart> charts;
  for (std::size_t n = 0; n < variants.size(); ++n) {
    std::vector<std::vector<Curve>> stages;
    for (const Trial& trial : variants[n].trials) {
      stages.resize(std::max(stages.size(), trial.curves.size()));
      for (std::size_t stage = 0; stage < trial.curves.size(); ++stage) stages[stage].push_back(trial.curves[stage]);
    }
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      if (stage == charts.size())
        charts.push_back(learning_chart(fmt::format("{}{}stage {}", family, family.empty() ? "" : ": ", stage + 1)));
      add_curves(charts[stage], stages[stage], 0.5, n, variants[n].options.empty() ? "" : variants[n].options.back());
    }
  }
  std::erase_if(charts, [](const Chart& chart) { return chart.series.empty(); });
  fill_rows(charts);
  return charts;
}

Html learning(Variants variants) {
  const std::size_t total = variants.size();
  constexpr std::size_t most_charts = 20;
  Html figures;
  for (std::size_t drawn = 0; !variants.empty() && drawn < most_charts;) {
    std::size_t count = 1;
    while (count < std::min(variants.size(), colours) && family_of(variants[count]) == family_of(variants[0])) ++count;
    std::vector<Chart> charts = stage_charts(variants.first(count));
    drawn += charts.size();
    figures += figure(std::move(charts), "");
    variants = variants.subspan(count);
  }
  if (figures.empty()) return {};
  const std::string method =
      "Lines are the median of the seeds, and bands hold the middle half. A seed that has stopped keeps its last loss. "
      "Where variants agree, the last hides the others.";
  return paragraph(method + only_first(total - variants.size(), total, "variant")) + figures;
}

}  // namespace

std::string report(const StudyResult& study, const ReportOptions& options) {
  const Facts facts{{"Variants", grouped(study.variants.size())},
                    {"Seeds", study.variants.empty() ? "" : grouped(study.variants[0].trials.size())}};
  return page(options, list(facts) + section("Results", overview(study)) +
                           section("Seed by seed", seeds(study.variants)) +
                           section("Learning", learning(study.variants)));
}

}  // namespace weft
