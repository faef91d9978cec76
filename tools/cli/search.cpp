#include "weft/models/workflows/search/search.hpp"

#include <fmt/format.h>

#include "input.hpp"
#include "run.hpp"

namespace weft::cli {
namespace {

std::string as_text(const SearchResult& result, const std::vector<SearchRange>& ranges) {
  constexpr std::size_t most_rows = 20;
  std::vector<std::vector<std::string>> rows{{"rank"}};
  for (const SearchRange& range : ranges) rows[0].push_back(range.name);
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

Json as_json(const SearchResult& result, const std::vector<SearchRange>& ranges) {
  Json json{{"results", result.results}, {"reused", result.reused}, {"test", to_json(result.test)}};
  for (const Candidate& candidate : result.ranked) {
    Json& entry = json["candidates"].emplace_back(Json{{"error", candidate.error},
                                                       {"rmse", candidate.rmse},
                                                       {"share_of_epochs", candidate.share},
                                                       {"seconds", candidate.seconds}});
    for (std::size_t n = 0; n < ranges.size(); ++n) entry["values"][ranges[n].name] = candidate.values[n];
  }
  return json;
}

}  // namespace

void search(const Arguments& arguments) {
  SearchOptions options{.trials = arguments.trials,
                        .folds = arguments.folds,
                        .test = arguments.test,
                        .drops_early = !arguments.keep_all,
                        .overrides = overrides_of(arguments, true),
                        .run = {executor_of(arguments)},
                        .jobs = job_options_of(arguments)};
  for (const std::string& text : arguments.ranges) {
    const auto [name, values] = assignment(text, "--vary", "NAME=VALUES");
    options.ranges.emplace_back(name, values);
  }
  if (arguments.ranks != nullptr && arguments.ranks->own() > 0) {
    weft::search(arguments.model, options);
    return;
  }

  Run run(arguments);
  run.check_outputs(ModelFile(arguments.model, options.overrides).sources(), {arguments.results});
  options.run = run.options();
  options.jobs.on_progress = run.status.counter("candidates");
  if (arguments.results.empty())
    options.jobs.results = std::filesystem::path(arguments.output).replace_extension("search-*.csv");
  const std::optional<SearchResult> result = weft::search(arguments.model, options);
  if (!result) return;

  run.save(result->model, result->test_rows, result->warmup);
  if (result->reused > 0) note(fmt::format("{} results were taken from {}", result->reused, result->results.string()));
  arguments.json ? print_json(as_json(*result, options.ranges))
                 : print(fmt::format("{}saved {}\n", as_text(*result, options.ranges), arguments.output));
}

}  // namespace weft::cli
