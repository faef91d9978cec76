#include <cmath>

#include <fmt/format.h>

#include "run.hpp"

namespace weft::cli {
namespace {

std::string as_text(const SearchResult& result) {
  constexpr std::size_t most_rows = 20;
  std::vector<std::vector<std::string>> rows{{"rank"}};
  rows[0].insert(rows[0].end(), result.names.begin(), result.names.end());
  rows[0].insert(rows[0].end(), {"error", "RMSE", "epochs"});
  for (const Candidate& candidate : result.ranked) {
    if (rows.size() > most_rows) break;
    auto& row = rows.emplace_back(1, std::to_string(rows.size()));
    for (const double value : candidate.values) row.push_back(fmt::format("{}", value));
    row.insert(row.end(), {std::isinf(candidate.error) ? "diverged" : brief(candidate.error), brief(candidate.rmse),
                           fmt::format("{:.0f}%", 100 * candidate.share)});
  }
  return fmt::format(
      "{}The error is 1 - R2 or the share of wrong labels, out of fold. All {} candidates are in {}.\n"
      "The best, on {} rows that took no part in the choice:\n{}",
      aligned(rows, 0), result.ranked.size(), result.results.string(), result.test.rows, describe(result.test));
}

class SearchCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"search", "Find the best constants of a model file, by cross-validation",
            "tank.toml --vary hidden=4,8,16 --vary rate=1e-3:1e-1:log -o best.weft"};
  }

  void declare(Parser& parser) override {
    parser.option("--vary", "NAME=VALUES", &ranges_,
                  "A constant under [let]: A,B,C or LOW:HIGH, with :log or :int after it", Need::required);
    parser.count("--trials", &request_.trials, "Draw this many candidates (default: the grid, or 30)");
    parser.count("--folds", &request_.folds, "Of the cross-validation (default: 5)");
    parser.option("--test", "SHARE", &request_.test, "Of the rows, kept out of the choice (default: 0.2)");
    parser.flag("--keep-all", keeps_all_, "Train every candidate to the end");
    parser.option("--results", "FILE.csv", &results_, "Where results go as they come (default: beside the output)");
    save_.declare(parser);
    device_.declare(parser);
    model_file_.declare(parser, "MODEL.toml");
  }

  [[nodiscard]] Footprint footprint() const override {
    return {{save_.output, save_.report}, model_file_.plants, model_file_.most_ranks()};
  }

  void run(const Invocation& invocation) override {
    for (const std::string& text : ranges_) {
      const auto [name, values] = assignment(text, "--vary", "NAME=VALUES");
      request_.ranges.emplace_back(name, values);
    }
    request_.drops_early = !keeps_all_;
    request_.overrides = model_file_.overrides_for_jobs(invocation.ranks, save_);
    request_.run = {device_.executor()};
    request_.jobs = {.results = results_,
                     .threads = device_.threads,
                     .ranks = invocation.ranks,
                     .resumes = save_.resume || !results_.empty(),
                     .note = note};
    const ModelSpec spec = read_model_spec(model_file_.path);
    if (invocation.ranks != nullptr && invocation.ranks->own() > 0) {
      search(spec, request_);
      return;
    }

    Run run(save_, invocation);
    run.check_outputs(ModelFile(spec, request_.overrides).sources(), {{results_, ".csv"}});
    request_.run = run.options(device_.executor());
    request_.jobs.on_progress = run.status.counter("candidates");
    if (results_.empty()) request_.jobs.results = std::filesystem::path(save_.output).replace_extension("search-*.csv");
    const std::optional<SearchResult> result = search(spec, request_);
    if (!result) return;

    run.save(result->model, [&](ReportOptions page) {
      page.warmup = result->warmup;
      return report(result->model, result->test_rows, page);
    });
    note_all(result->notes);
    print_saved(invocation, save_.output, as_json(*result), as_text(*result));
  }

 private:
  SearchOptions request_;
  Strings ranges_;
  bool keeps_all_ = false;
  std::string results_;
  ModelFileOptions model_file_;
  SaveOptions save_;
  DeviceOptions device_;
};

}  // namespace

std::unique_ptr<Command> search_command() { return std::make_unique<SearchCommand>(); }

}  // namespace weft::cli
