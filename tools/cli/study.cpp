#include "weft/models/workflows/search/study.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "input.hpp"
#include "output.hpp"
#include "weft/models/workflows/search/measures.hpp"
#include "weft/models/workflows/statistics.hpp"

namespace weft::cli {
namespace {

std::string cell(const Measure& measure, const VariantResult& variant) {
  const auto [median, least, greatest] = spread_of(measure.over(variant));
  if (std::isnan(median)) return "-";
  const auto text = [&](double x) { return fmt::format(fmt::runtime(measure.format), x); };
  return measure.shows_spread ? fmt::format("{} [{}, {}]", text(median), text(least), text(greatest)) : text(median);
}

auto count_met(const VariantResult& variant) {
  return std::ranges::count_if(variant.trials, [](const Trial& t) { return t.epochs.has_value(); });
}

std::string as_text(const StudyResult& study) {
  std::vector<std::vector<std::string>> rows{study.dimensions};
  for (const VariantResult& variant : study.variants) rows.push_back(variant.options);
  const auto add = [&](const char* title, const std::function<std::string(const VariantResult&)>& text) {
    if (std::ranges::all_of(study.variants, [&](const VariantResult& v) { return text(v) == "-"; })) return;
    rows[0].emplace_back(title);
    for (std::size_t n = 0; n < study.variants.size(); ++n) rows[n + 1].push_back(text(study.variants[n]));
  };
  const auto unless_zero = [](double count) { return count == 0 ? "-" : fmt::format("{:.0f}", count); };
  add("met",
      [](const VariantResult& v) { return v.has_target ? fmt::format("{}/{}", count_met(v), v.trials.size()) : "-"; });
  add("diverged", [&](const VariantResult& v) {
    return unless_zero(static_cast<double>(std::ranges::count_if(v.trials, &Trial::diverged)));
  });
  for (const Measure& measure : measures())
    add(measure.heading, [&](const VariantResult& v) { return cell(measure, v); });
  add("plant calls", [&](const VariantResult& v) { return unless_zero(v.plant_calls); });
  add("seconds", [](const VariantResult& v) { return fmt::format("{:.2f}", v.seconds); });
  return aligned(rows, study.dimensions.size()) +
         fmt::format("median [least, greatest] of {} seeds\n", study.variants[0].trials.size());
}

Json as_json(const StudyResult& study) {
  Json variants = Json::array();
  for (const VariantResult& variant : study.variants) {
    Json json{{"options", Json::object()},
              {"seeds", variant.trials.size()},
              {"met", count_met(variant)},
              {"plant_calls", variant.plant_calls},
              {"seconds", variant.seconds}};
    for (std::size_t n = 0; n < study.dimensions.size(); ++n) json["options"][study.dimensions[n]] = variant.options[n];
    for (const Measure& measure : measures()) {
      const auto [median, least, greatest] = spread_of(measure.over(variant));
      if (!std::isnan(median)) json[measure.key] = {{"median", median}, {"least", least}, {"greatest", greatest}};
    }
    for (const Trial& trial : variant.trials) {
      Json& entry =
          json["trials"].emplace_back(Json{{"diverged", trial.diverged}, {"stage_scores", trial.stage_scores}});
      for (const Measure& measure : measures()) {
        if (const double figure = measure.of(trial); !std::isnan(figure)) entry[measure.key] = figure;
      }
    }
    variants.push_back(std::move(json));
  }
  return {{"variants", std::move(variants)}};
}

}  // namespace

void study(const Arguments& arguments) {
  if (!arguments.report.empty()) check_output(arguments.report, {arguments.model, arguments.results});
  StatusLine status;
  StudyOptions options{overrides_of(arguments, true), arguments.seeds, arguments.only, executor_of(arguments).backend,
                       job_options_of(arguments)};
  options.jobs.on_progress = status.counter("variants");
  const StudyResult result = run_study(arguments.model, options);
  if (result.variants.empty()) return;
  status.clear();
  if (result.reused > 0) note(fmt::format("{} variants were taken from {}", result.reused, arguments.results));
  write_report(arguments, [&](const ReportOptions& page) { return weft::report(result, page); });
  arguments.json ? print_json(as_json(result)) : print(as_text(result));
}

}  // namespace weft::cli
