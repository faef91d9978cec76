#include "weft/models/study/study.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "input.hpp"
#include "output.hpp"
#include "weft/models/study/statistics.hpp"

namespace weft::cli {
namespace {

using Figure = std::optional<double>;

Figure mapped(Figure mse, double (*f)(double)) { return mse ? Figure(f(*mse)) : std::nullopt; }

/// A column of the table: one figure of each trial, summarised over the seeds. It is shown if any variant has it.
struct Column {
  const char* key;
  const char* title;
  const char* format;
  bool with_range;
  Figure (*of)(const Trial&);
};

constexpr std::array<Column, 7> columns{{
    {"epochs", "epochs", "{:.0f}", true,
     [](const Trial& t) { return t.epochs ? Figure(static_cast<double>(*t.epochs)) : std::nullopt; }},
    {"saving_pct", "saving %", "{:.0f}", true,
     [](const Trial& t) { return mapped(t.saving, [](double x) { return 100 * x; }); }},
    {"rmse", "RMSE", "{:.3g}", true,
     [](const Trial& t) { return t.scores.mse_on_plant ? std::nullopt : mapped(t.scores.mse, std::sqrt); }},
    {"mse_growth_alone", "MSE alone", "{:.1f}x", false,
     [](const Trial& t) {
       return t.scores.mse_alone && t.scores.mse ? Figure(*t.scores.mse_alone / *t.scores.mse) : std::nullopt;
     }},
    {"plant_rmse", "plant RMSE", "{:.2g}", false,
     [](const Trial& t) { return mapped(t.scores.mse_on_plant, std::sqrt); }},
    {"plant_bits", "plant bits", "{:.2f}", true,
     [](const Trial& t) { return mapped(t.scores.mse_on_plant, bits_of_mse); }},
    {"forward_bits", "forward's bits", "{:.2f}", false,
     [](const Trial& t) { return mapped(t.scores.mse_expected, bits_of_mse); }},
}};

Spread summarise(const Column& column, const VariantResult& variant) {
  std::vector<double> figures;
  for (const Trial& trial : variant.trials) figures.push_back(column.of(trial).value_or(std::nan("")));
  return spread_of(figures);
}

std::string cell(const Column& column, const VariantResult& variant) {
  const auto [median, least, greatest] = summarise(column, variant);
  if (std::isnan(median)) return "-";
  const auto text = [&](double x) { return fmt::format(fmt::runtime(column.format), x); };
  return column.with_range ? fmt::format("{} [{}, {}]", text(median), text(least), text(greatest)) : text(median);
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
  for (const Column& column : columns) add(column.title, [&](const VariantResult& v) { return cell(column, v); });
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
    for (const Column& column : columns) {
      const auto [median, least, greatest] = summarise(column, variant);
      if (!std::isnan(median)) json[column.key] = {{"median", median}, {"least", least}, {"greatest", greatest}};
    }
    for (const Trial& trial : variant.trials) {
      Json& entry =
          json["trials"].emplace_back(Json{{"diverged", trial.diverged}, {"stage_scores", trial.stage_scores}});
      for (const Column& column : columns) {
        if (const Figure figure = column.of(trial)) entry[column.key] = *figure;
      }
    }
    variants.push_back(std::move(json));
  }
  return {{"variants", std::move(variants)}};
}

}  // namespace

void study(const Arguments& arguments) {
  const std::unique_ptr<Ranks> ranks = Ranks::of_launcher();
  if (!arguments.report.empty()) check_output(arguments.report, {arguments.model, arguments.results});
  StatusLine status;
  const StudyResult result =
      run_study(arguments.model, {overrides_of(arguments, false),
                                  arguments.seeds,
                                  arguments.only,
                                  executor_of(arguments).backend,
                                  {arguments.results, arguments.threads, ranks.get(), status.counter("variants")}});
  if (result.variants.empty()) return;
  status.clear();
  if (result.reused > 0) note(fmt::format("{} variants were taken from {}", result.reused, arguments.results));
  write_report(arguments, [&](const ReportOptions& page) { return weft::report(result, page); });
  arguments.json ? print_json(as_json(result)) : print(as_text(result));
}

}  // namespace weft::cli
