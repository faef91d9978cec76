#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "options.hpp"
#include "output.hpp"
#include "weft/models/workflows/search/measures.hpp"

namespace weft::cli {
namespace {

std::string cell(const Measure& measure, const VariantResult& variant) {
  const auto [median, least, greatest] = spread_of(measure.over(variant));
  if (std::isnan(median)) return "-";
  const auto text = [&](double x) { return fmt::format(fmt::runtime(measure.format), x); };
  return measure.shows_spread ? fmt::format("{} [{}, {}]", text(median), text(least), text(greatest)) : text(median);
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
      [](const VariantResult& v) { return v.has_target ? fmt::format("{}/{}", v.count_met(), v.trials.size()) : "-"; });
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

class StudyCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"study", "Train variants of a model over many seeds", "sizes.toml --seeds 10"};
  }

  void declare(Parser& parser) override {
    parser.count("--seeds", &request_.seeds, "In place of the file's number of seeds");
    parser.option("--only", "OPTION", &request_.only, "Take only this option of its dimension");
    parser.option("--results", "FILE", &results_, "Keep each variant's results here as they come, and go on from them");
    device_.declare(parser);
    declare_report(parser, report_);
    study_file_.declare(parser, "STUDY.toml");
  }

  [[nodiscard]] Footprint footprint() const override {
    return {{report_}, study_file_.plants, study_file_.most_ranks()};
  }

  void run(const Invocation& invocation) override {
    check_output(report_, ".html", {study_file_.path, results_});
    StatusLine status;
    request_.overrides = study_file_.overrides_for_jobs(invocation.ranks);
    request_.backend = device_.executor().backend;
    request_.jobs = {results_, device_.threads, invocation.ranks, status.counter("variants"), !results_.empty(), note};
    const StudyResult result = run_study(study_file_.path, request_);
    if (result.variants.empty()) return;
    status.clear();
    note_all(result.notes);
    write_report(report_, study_file_.path, invocation,
                 [&](const ReportOptions& page) { return report(result, page); });
    print_result(invocation, as_json(result), as_text(result));
  }

 private:
  StudyOptions request_;
  std::string results_;
  std::string report_;
  ModelFileOptions study_file_;
  DeviceOptions device_;
};

}  // namespace

std::unique_ptr<Command> study_command() { return std::make_unique<StudyCommand>(); }

}  // namespace weft::cli
