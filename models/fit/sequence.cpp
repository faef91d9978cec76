// `fit` for a dynamic system: state-space nets, fitted to the error of a free-running simulation.

#include "weft/models/fit/sequence.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "weft/graph/parallel.hpp"
#include "weft/models/files/model_file.hpp"
#include "weft/models/fit/recipe.hpp"

namespace weft {
namespace {

struct Family {
  bool is_leaky;
  std::size_t states;
};
constexpr std::array families{Family{false, 3}, Family{true, 6}, Family{false, 2}, Family{true, 4}};

constexpr const char* leaky_net = R"~(
# Each unit of the state moves towards its input at a fixed pace of its own.
[net.system]
start = "param(0, {states})"
pace = "min(1, 2 * {pace:.3g} * 2^param(0, {states}))"
before = "prev(state, start = start)"
state = "before + pace * (tanh(dense(concat(before, x), {states})) - before)"
y = "dense(state, {outputs})"

[init]
"*.dense" = {{ uniform = 0.5 }}
"*.pace" = {{ uniform = 1 }}
)~";

constexpr const char* linear_net = R"~(
# A linear system that starts stable, and a few units that bend it.
[net.system]
start = "param(0, {states})"
before = "prev(state, start = start)"
bend = "tanh(dense(concat(before, x), 6))"
state = "before + {pace:.3g} * (dense(concat(before, x), {states}) - before + linear(bend, {states}))"
y = "dense(concat(before, x), {outputs}) + linear(bend, {outputs})"

[init]
"*.dense" = {{ uniform = 0.5 }}
"*.linear" = 0
)~";

constexpr const char* stage = R"~(
[[stage]]
loss = "mse(system({arguments}), target)"
freeze = {freeze}
optimizer = "lm"
prior = 0.58
burn_in = {burn_in}
epochs = {epochs}
)~";

class Identification {
 public:
  Identification(const Table& table, const FitOptions& options)
      : table_(table), options_(options), survey_(table, options) {
    const Rows rows = Rows::all(table, sequence_of(options_));
    // Records share one trained start, so each needs a few steps to forget it.
    if (rows.records.size() > 1) burn_in_ = std::min<std::size_t>(50, std::ranges::min(rows.records) / 4);
    const std::vector<double> y = survey_.target.read(table, rows.rows);
    const std::vector<std::size_t> steps = rows.steps();
    const std::size_t width = survey_.target.width();
    for (std::size_t at = 0; at < y.size(); ++at) {
      if (steps[at / width] > 0)
        pace_ += std::pow((y[at] - y[at - width]) * survey_.target.features[at % width].gain(), 2);
    }
    pace_ = std::clamp(std::sqrt(pace_ / static_cast<double>(y.size())), 1e-3, 1.0);
  }

  Fitted run() {
    Fitted result;
    result.notes = survey_.notes;
    const Family family = choose(result);
    result.notes.push_back(fmt::format("the model is {} of {} states",
                                       family.is_leaky ? "a leaky net" : "a bent linear system", family.states));
    // A bent system gains more from further iterations than from further starts, above all beyond the data's amplitude.
    const std::size_t pairs =
        std::clamp<std::size_t>((family.is_leaky ? 12 : 6) * short_record / table_.rows(), family.is_leaky ? 2 : 1, 12);
    result.model = build(text(family, 2 * pairs, 0), table_).train(options_.run);
    return result;
  }

 private:
  static constexpr std::size_t short_record = 4096;

  [[nodiscard]] std::string text(const Family& family, std::size_t members, std::size_t folds) const {
    std::string data = "sequence = " + (options_.group.empty() ? "true" : toml_of(options_.group)) + "\n";
    if (folds > 0) data += fmt::format("folds = {}\n", folds);
    const std::string arguments = net_arguments(survey_);
    const auto stage_of = [&](const char* freeze, int epochs) {
      return fmt::format(stage, fmt::arg("arguments", arguments), fmt::arg("freeze", freeze),
                         fmt::arg("burn_in", burn_in_), fmt::arg("epochs", epochs));
    };
    return model_file_head(survey_, options_, fmt::format("members = {}\ncombine = \"trimmed\"\n", members), data) +
           fmt::format(fmt::runtime(family.is_leaky ? leaky_net : linear_net), fmt::arg("states", family.states),
                       fmt::arg("pace", pace_), fmt::arg("outputs", survey_.target.width())) +
           fmt::format("\n[predict]\ntarget = \"system({})\"\n", arguments) +
           (family.is_leaky ? stage_of(R"(["*.pace"])", 100)
                            : stage_of(R"(["*.bend", "*.linear"])", 25) + stage_of("[]", folds > 0 ? 60 : 160));
  }

  static ModelFile build(const std::string& text, const Table& table) {
    return {Setting::parse({"the model file of fit", text}), {.table = table}};
  }

  /// Cross-validates each family on the first rows: a stretch is not scored, but is still simulated through.
  Family choose(Fitted& result) const {
    const std::vector<std::size_t> all_rows = Rows::all(table_, {}).rows;
    const Table first_rows = table_.only(std::span(all_rows).first(std::min(all_rows.size(), 2 * short_record)));
    const bool is_short = table_.rows() <= short_record;
    const std::size_t records = Rows::all(first_rows, sequence_of(options_)).records.size();
    const std::size_t folds = records == 1 ? 4 : std::min<std::size_t>(4, records);
    std::array<std::optional<Scores>, families.size()> scores;
    const auto held_out = [&](const ModelFile& file) {
      return file.learner().out_of_fold_scores(burn_in_, Combine::trimmed);
    };

    parallel_for(families.size(), options_.run.executor.threads, [&](std::size_t n) {
      ModelFile file = build(text(families.at(n), folds * (is_short ? 4 : 2), folds), first_rows);
      try {
        file.train(options_.run.for_one_of_many(n), [&](const History& done) {
          if (n == 0 && done.stage == "1") result.linear = held_out(file).value_or(Scores());
        });
        scores.at(n) = held_out(file);
      } catch (const Divergence&) {  // NOLINT(bugprone-empty-catch): this family has no scores
      }
    });

    std::optional<std::size_t> best;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t n = 0; n < families.size(); ++n) {
      const std::optional<Scores>& own = scores.at(n);
      if (!own) continue;
      double error = 0;
      for (std::size_t k = 0; k < own->columns.size(); ++k)
        error += own->columns[k].rmse * survey_.target.features[k].gain();
      // Few samples cannot show that a system is unstable beyond them, which a leaky net never is.
      if (is_short && !families.at(n).is_leaky) error *= 1.5;
      if (error < least) std::tie(least, best, result.held_out) = std::tuple(error, n, *own);
    }
    if (!best) throw Divergence("no model of this system could be simulated through the data");
    result.mean = score_of_mean(survey_.target, survey_.target.read(first_rows, Rows::all(first_rows, {}).rows));
    return families.at(*best);
  }

  const Table& table_;
  const FitOptions& options_;
  Survey survey_;
  std::size_t burn_in_ = 0;
  double pace_ = 0;  // how far the scaled outputs move in a step
};

}  // namespace

Fitted fit_sequence(const Table& table, const FitOptions& options) { return Identification(table, options).run(); }

}  // namespace weft
