// `fit` for a dynamic system: state-space nets, fitted to the error of a free-running simulation.

#include "weft/models/workflows/fit/sequence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/spec/model_file.hpp"
#include "weft/models/spec/notes.hpp"
#include "weft/models/workflows/fit/recipe.hpp"

namespace weft {
namespace {

struct Family {
  enum class Kind : std::uint8_t { linear, bent, leaky };
  Kind kind;
  std::size_t states;
};
using Kind = Family::Kind;
// The first stage of a bent system is the linear one, so that needs no trial of its own.
constexpr std::array families{Family{Kind::bent, 3}, Family{Kind::leaky, 6}, Family{Kind::bent, 2},
                              Family{Kind::leaky, 4}};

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
# A linear system that starts stable.
[net.system]
start = "param(0, {states})"
before = "prev(state, start = start)"
state = "before + {pace:.3g} * (dense(concat(before, x), {states}) - before)"
y = "dense(concat(before, x), {outputs})"

[init]
"*.dense" = {{ uniform = 0.5 }}
)~";

constexpr const char* bent_net = R"~(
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
{settling}
epochs = {epochs}
)~";

/// A family, with how it has predicted the rows that it was not trained on.
struct Trial {
  Family family;
  HeldOut predictions;
  Scores scores;
  double error;  // the sum of the scaled RMSEs
};

class Identification {
 public:
  Identification(const Table& table, const FitOptions& options)
      : table_(table),
        options_(options),
        survey_(table, options),
        rows_(Rows::all(table, survey_.sequence)),
        measured_(survey_.target.read(table, rows_.rows)) {
    std::vector<std::size_t> lengths = rows_.records;
    std::ranges::sort(lengths);
    if (lengths.size() > 1) warmup_ = std::min<std::size_t>(50, lengths[lengths.size() / 2] / 4);

    const std::vector<std::size_t> steps = rows_.steps();
    const std::size_t width = survey_.target.width();
    for (std::size_t at = 0; at < measured_.size(); ++at) {
      if (steps[at / width] > 0 && rows_.is_scored(at / width)) pace_ += std::pow(scaled(at) - scaled(at - width), 2);
    }
    pace_ = std::clamp(std::sqrt(pace_ / static_cast<double>(measured_.size())), 1e-3, 1.0);
  }

  Fitted run() {
    Fitted result;
    result.notes = survey_.notes;
    const Family family = choose(result);

    // A bent system gains more from further iterations than from further starts, above all beyond the data's amplitude.
    const bool is_leaky = family.kind == Kind::leaky;
    const std::size_t pairs =
        std::clamp<std::size_t>((is_leaky ? 12 : 6) * short_record / table_.rows(), is_leaky ? 2 : 1, 12);
    ModelFile file = build(text(family, 2 * pairs, 0), table_);
    result.model = file.train(options_.run);
    std::ranges::copy(notes_on_data(file.learner()), std::back_inserter(result.notes));
    constexpr std::array names{"a linear system", "a bent linear system", "a leaky net"};
    result.notes.push_back(
        fmt::format("the model is {} of {} states", names.at(static_cast<std::size_t>(family.kind)), family.states));
    return result;
  }

 private:
  static constexpr std::size_t short_record = 4096;

  [[nodiscard]] double scaled(std::size_t at) const {
    return survey_.target.features[at % survey_.target.width()].scaled(measured_[at]);
  }

  [[nodiscard]] std::string text(const Family& family, std::size_t members, std::size_t folds) const {
    std::string data = "sequence = " + (options_.group.empty() ? "true" : toml_of(options_.group)) + "\n";
    if (folds > 0) data += fmt::format("folds = {}\n", folds);
    const std::string arguments = net_arguments(survey_);
    // Each start of its own costs a few weights. Many records share one, and need a few steps to forget it.
    constexpr std::size_t most_starts = 16;
    const bool has_own_starts = rows_.records.size() > 1 && rows_.records.size() <= most_starts;
    const std::string settling = has_own_starts ? "own_starts = true" : fmt::format("burn_in = {}", warmup_);
    const auto stage_of = [&](const char* freeze, int epochs) {
      return fmt::format(stage, fmt::arg("arguments", arguments), fmt::arg("freeze", freeze),
                         fmt::arg("settling", settling), fmt::arg("epochs", epochs));
    };
    const auto kind = static_cast<std::size_t>(family.kind);
    const std::array nets{linear_net, bent_net, leaky_net};
    const std::array stages{stage_of("[]", 60),
                            stage_of(R"(["*.bend", "*.linear"])", 25) + stage_of("[]", folds > 0 ? 60 : 160),
                            stage_of(R"(["*.pace"])", 100)};
    return model_file_head(survey_, options_, fmt::format("members = {}\ncombine = \"trimmed\"\n", members), data) +
           fmt::format(fmt::runtime(nets.at(kind)), fmt::arg("states", family.states), fmt::arg("pace", pace_),
                       fmt::arg("outputs", survey_.target.width())) +
           fmt::format("\n[predict]\ntarget = \"system({})\"\n", arguments) + stages.at(kind);
  }

  static ModelFile build(const std::string& text, const Table& table) {
    return {Setting::parse({"the model file of fit", text}), {.table = table}};
  }

  /// The rows that the families are trained on: all or, of a long table, the stretch in which the targets vary most, if
  /// no label is missing from it.
  [[nodiscard]] std::vector<std::size_t> liveliest_rows() const {
    const std::size_t length = std::min(rows_.rows.size(), 2 * short_record);
    const std::size_t width = survey_.target.width();
    const auto variance_from = [&](std::size_t first) {
      std::vector<double> sums(width);
      double squares = 0;
      for (std::size_t at = first * width; at < (first + length) * width; ++at) {
        sums[at % width] += scaled(at);
        squares += std::pow(scaled(at), 2);
      }
      return squares - std::transform_reduce(sums.begin(), sums.end(), sums.begin(), 0.0) / static_cast<double>(length);
    };
    std::vector<std::size_t> firsts{rows_.rows.size() - length};
    for (std::size_t first = 0; first < firsts[0]; first += length / 4) firsts.push_back(first);
    const auto stretch = std::span(rows_.rows).subspan(std::ranges::max(firsts, {}, variance_from), length);
    return has_every_label(stretch) ? Rows{{stretch.begin(), stretch.end()}}.distinct() : rows_.distinct();
  }

  [[nodiscard]] bool has_every_label(std::span<const std::size_t> rows) const {
    return std::ranges::all_of(survey_.labels.features, [&](const Feature& feature) {
      std::set<std::string> labels;
      for (const std::size_t row : rows) labels.insert(table_.column(feature.name).label(row));
      return labels.size() == feature.labels.size();
    });
  }

  /// For each of all rows, the fold that was not trained on it; -1 for one outside `stretch`, which none was.
  [[nodiscard]] std::vector<double> folds_of(const Learner& learner, const std::vector<std::size_t>& stretch) const {
    std::vector<double> by_row(table_.rows(), -1);
    for (std::size_t n = 0; n < learner.folds().size(); ++n)
      by_row[stretch[learner.training_rows().rows[n]]] = learner.folds()[n];
    std::vector<double> folds;
    for (const std::size_t row : rows_.rows) folds.push_back(by_row[row]);
    return folds;
  }

  /// Simulates all rows with the weights as they stand.
  [[nodiscard]] std::optional<Trial> try_out(const Family& family, const Learner& learner,
                                             const std::vector<std::size_t>& stretch) const {
    std::optional<CrossValidation> validation = learner.cross_validation(Combine::trimmed);
    if (!validation) return std::nullopt;
    validation->folds = folds_of(learner, stretch);
    // A start that was trained for the stretch is not that of the table.
    const std::size_t warmup = warmup_ == 0 && stretch[0] != rows_.rows[0] ? 50 : warmup_;
    const HeldOut predictions{rows_, validation->predict(table_, rows_, warmup), warmup};
    Trial trial{family, predictions, score_held_out(validation->models[0], table_, predictions), 0};
    for (std::size_t n = 0; n < trial.scores.columns.size(); ++n)
      trial.error += trial.scores.columns[n].rmse * survey_.target.features[n].gain();
    return std::isfinite(trial.error) ? std::optional(std::move(trial)) : std::nullopt;
  }

  /// Cross-validates each family: a held-out stretch is not scored in training, but is still simulated through.
  Family choose(Fitted& result) const {
    const std::vector<std::size_t> stretch = liveliest_rows();
    const Table part = table_.only(stretch);
    const bool is_short = table_.rows() <= short_record;
    const std::size_t folds = std::min<std::size_t>(4, Rows::all(part, survey_.sequence).unit_count());

    std::array<std::vector<Trial>, families.size()> by_family;
    std::vector<double> fold_of_row;
    parallel_for(families.size(), options_.run.executor.threads, [&](std::size_t n) {
      ModelFile file = build(text(families.at(n), folds * (is_short ? 4 : 2), folds), part);
      if (n == 0) fold_of_row = folds_of(file.learner(), stretch);
      try {
        file.train(options_.run.for_one_of_many(n), [&, own = families.at(n)](const History& done) {
          const bool is_linear = own.kind == Kind::bent && done.stage == "1";
          if (auto trial = try_out({is_linear ? Kind::linear : own.kind, own.states}, file.learner(), stretch))
            by_family.at(n).push_back(std::move(*trial));
        });
      } catch (const Divergence&) {  // NOLINT(bugprone-empty-catch): this family has no scores
      }
    });

    const Trial* net = nullptr;
    const Trial* linear = nullptr;
    // Few samples cannot show that a system is unstable beyond them, which a leaky net never is.
    const auto risk = [&](const Trial& trial) {
      return trial.error * (is_short && trial.family.kind == Kind::bent ? 1.5 : 1);
    };
    for (const Trial& trial : by_family | std::views::join) {
      const Trial*& best = trial.family.kind == Kind::linear ? linear : net;
      if (best == nullptr || risk(trial) < risk(*best)) best = &trial;
    }
    const Trial* chosen = net == nullptr || (linear != nullptr && linear->error <= net->error) ? linear : net;
    if (chosen == nullptr) throw Divergence("no model of this system could be simulated through the data");

    result.held_out = chosen->scores;
    result.predictions = chosen->predictions;
    if (linear != nullptr) result.linear = linear->scores;
    result.mean = score_of_mean(survey_.target, measured_, fold_of_row, rows_, chosen->predictions.warmup);
    return chosen->family;
  }

  const Table& table_;
  const FitOptions& options_;
  Survey survey_;
  Rows rows_;
  std::vector<double> measured_;
  std::size_t warmup_ = 0;  // the steps that set the start of each record, where there are several
  double pace_ = 0;         // how far the scaled outputs move in a step
};

}  // namespace

Fitted fit_sequence(const Table& table, const FitOptions& options) { return Identification(table, options).run(); }

}  // namespace weft
