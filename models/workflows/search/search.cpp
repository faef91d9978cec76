#include "weft/models/workflows/search/search.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/random.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/io/files.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;

double draw(const SearchRange& range, Random random) {
  if (!range.is_interval) return range.values[random.below(range.values.size())];
  const double low = range.values[0];
  const double high = range.values[1] + (range.is_whole ? 1 : 0);
  const double x = range.is_logarithmic ? low * std::pow(high / low, random.uniform()) : random.uniform(low, high);
  // Three digits of the way through the interval are as good as all, and easier to read.
  const int digits = 3 + static_cast<int>(std::clamp(std::log10(std::abs(x) / (high - low)) + 1, 0.0, 14.0));
  return std::clamp(range.is_whole ? std::floor(x) : parse_number(fmt::format("{:.{}g}", x, digits)), low,
                    range.values[1]);
}

std::vector<Candidate> candidates_of(const SearchOptions& options, std::uint64_t seed) {
  if (options.ranges.empty())
    throw Error("there is nothing to search over", {}, "give `vary` NAME=A,B,C for a name under [let]");
  const bool is_grid = !options.trials && std::ranges::none_of(options.ranges, &SearchRange::is_interval);
  double count = is_grid ? 1 : static_cast<double>(options.trials.value_or(30));
  for (const SearchRange& range : options.ranges) count *= is_grid ? static_cast<double>(range.values.size()) : 1;
  if (count < 1 || count > limits::variants)
    throw Error(fmt::format("a search takes from 1 to {} candidates, not {}", limits::variants, count));

  std::vector<Candidate> candidates;
  std::set<Numbers> seen;
  for (std::size_t n = 0; n < static_cast<std::size_t>(count); ++n) {
    Numbers values;
    std::size_t rest = n;
    for (const SearchRange& range : options.ranges) {
      values.push_back(is_grid ? range.values[rest % range.values.size()]
                               : draw(range, Random(seed).fork(range.name).fork(n)));
      rest /= range.values.size();
    }
    if (seen.insert(values).second) candidates.push_back({values});
  }
  return candidates;
}

double error_of(const Scores& scores) {
  double total = 0;
  double count = 0;
  for (const ColumnScore& column : scores.outcomes.empty() ? scores.columns : scores.outcomes) {
    if (!column.accuracy && std::isnan(column.r2) && std::isfinite(column.rmse)) continue;  // a constant column
    total += 1 - column.accuracy.value_or(column.r2);
    ++count;
  }
  return std::isfinite(total) ? total / std::max(1.0, count) : std::numeric_limits<double>::infinity();
}

/// With the search's folds in place of the file's own way to hold rows out.
ModelSpec cross_validated(ModelSpec spec, std::size_t folds) {
  if (spec.data.folds) spec.members.reset();
  if (spec.members) spec.members = ExpressionSpec(fmt::format("({}) * {}", spec.members->text, folds));
  spec.data.validation.reset();
  spec.data.folds = folds;
  return spec;
}

class Search {
 public:
  Search(ModelSpec spec, const SearchOptions& options)
      : options_(options), spec_(std::move(spec)), overrides_(options.overrides) {
    const ModelFile file(spec_, overrides_);
    const Model& model = file.learner().model();
    if (model.predictions.empty()) throw Error("a search ranks predictions, so the model file needs a [predict] table");
    result_.ranked = candidates_of(options, model.graph.options().seed);
    result_.warmup = file.warmup();

    const Table& table = file.learner().table();
    const auto [kept, held] = file.learner().usable_rows(table).split(
        options.test, Random(model.graph.options().seed).fork("test").bits(), "test");
    overrides_.table = table.only(kept.distinct());
    result_.test_rows = table.only(held.distinct());
    folded_ = cross_validated(spec_, options.folds);

    const std::string settings = fmt::format("{} {} {} {}", options.folds, options.test,
                                             int(options.run.executor.backend), overrides_.identity());
    fingerprint_ = fingerprint_of(settings + to_toml(spec_), {file.sources().begin(), file.sources().end()});
  }

  std::optional<SearchResult> run() && {
    std::vector<std::string> columns{"share_of_epochs"};
    for (const SearchRange& range : options_.ranges) {
      if (std::ranges::count(columns, range.name) != 0) throw Error(fmt::format("'{}' is varied twice", range.name));
      columns.push_back(range.name);
      // The ends of each range are built before any training, so that a mistake shows at once.
      for (const double value : range.values) {
        Numbers values = result_.ranked[0].values;
        values[columns.size() - 2] = value;
        std::ignore = ModelFile(folded_, with(values));
      }
    }
    fingerprint_ = fingerprint_of(fingerprint_ + to_csv_line(columns), {});
    columns.insert(columns.end(), {"error", "rmse", "seconds"});
    JobOptions sharing = options_.jobs;
    result_.results = sharing.results.replace_filename(
        boost::replace_last_copy(sharing.results.filename().string(), "*", fingerprint_));
    {
      Jobs jobs(sharing, fmt::format("# weft search {}\n{}", fingerprint_, to_csv_line(columns)), result_.ranked.size(),
                std::bind_front(&Search::score_one, this), overrides_.simulators);
      if (jobs.serve()) return std::nullopt;
      rank(jobs);
      result_.reused = jobs.reused();
    }
    if (std::isinf(result_.ranked[0].error))
      throw Divergence("every candidate diverged; lower the rate, or set 'clip'");
    result_.model = ModelFile(spec_, with(result_.ranked[0].values)).train(options_.run.to_the_end());
    result_.test = score(result_.model, result_.test_rows, {result_.warmup})[0];
    result_.model.confirm_plants();
    for (const SearchRange& range : options_.ranges) result_.names.push_back(range.name);
    if (result_.reused > 0)
      result_.notes.push_back(fmt::format("{} results were taken from {}", result_.reused, result_.results.string()));
    return std::move(result_);
  }

 private:
  [[nodiscard]] Overrides with(std::span<const double> values) const {
    Overrides own = overrides_;
    for (std::size_t n = 0; n < values.size(); ++n)
      own.constants[options_.ranges[n].name] = fmt::format("{}", values[n]);
    return own;
  }

  /// A key is the share of the epochs, and then the candidate's values.
  [[nodiscard]] Numbers score_one(const Numbers& key, std::size_t threads) const {
    const auto start = std::chrono::steady_clock::now();
    Overrides own = with(std::span(key).subspan(1));
    own.share_of_epochs = key[0];
    ModelFile file(folded_, own);
    std::optional<Scores> scores;
    try {
      file.train({{.backend = options_.run.executor.backend, .threads = threads}});
      scores = file.out_of_fold_scores();
    } catch (const Divergence&) {  // NOLINT(bugprone-empty-catch): it has no scores
    }
    return {scores ? error_of(*scores) : std::numeric_limits<double>::infinity(),
            scores ? scores->overall_rmse() : std::nan(""),
            std::round(1000 * std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()) / 1000};
  }

  /// Successive halving (Jamieson and Talwalkar 2016), by thirds. Each round starts afresh, so a schedule runs whole.
  void rank(Jobs& jobs) {
    std::span<Candidate> running = result_.ranked;
    for (const auto& [share, fewest] : {std::pair<double, std::size_t>(0.11, 27), {0.33, 9}, {1, 0}}) {
      if (share < 1 && (!options_.drops_early || running.size() < fewest)) continue;
      std::vector<Numbers> keys;
      for (const Candidate& candidate : running)
        std::ranges::copy(candidate.values, std::back_inserter(keys.emplace_back(1, share)));
      const std::vector<Numbers> results = jobs.run(keys);
      for (std::size_t n = 0; n < running.size(); ++n) {
        if (results[n].size() != 3 || std::isnan(results[n][0]))
          throw Error(fmt::format("'{}' has a line that is no result", result_.results.string()));
        running[n] = {running[n].values, share, results[n][0], results[n][1], running[n].seconds + results[n][2]};
      }
      std::ranges::stable_sort(running, {}, &Candidate::error);
      running = running.first((running.size() + 2) / 3);
    }
  }

  const SearchOptions& options_;
  ModelSpec spec_;
  ModelSpec folded_;
  Overrides overrides_;
  std::string fingerprint_;
  SearchResult result_;
};

}  // namespace

SearchRange::SearchRange(std::string constant, const std::string& text)
    : name(std::move(constant)), is_interval(text.find(':') != std::string::npos) {
  std::vector<std::string> words;
  boost::split(words, text, boost::is_any_of(is_interval ? ":" : ","));
  is_logarithmic = is_interval && std::erase(words, "log") > 0;
  is_whole = is_interval && std::erase(words, "int") > 0;
  for (const std::string& word : words) values.push_back(parse_number(boost::trim_copy(word, std::locale::classic())));
  const auto fits = [&](double x) {
    return std::isfinite(x) && (!is_logarithmic || x > 0) && (!is_whole || x == std::floor(x));
  };
  if (!std::ranges::all_of(values, fits) || (is_interval && (values.size() != 2 || values[0] >= values[1]))) {
    throw Error(fmt::format("'{}' cannot vary over '{}'", name, text), {},
                "give 4,8,16 or 0:1 or 1e-4:1e-1:log or 2:32:int");
  }
}

std::optional<SearchResult> search(const ModelSpec& spec, const SearchOptions& options) {
  return Search(spec, options).run();
}

}  // namespace weft
