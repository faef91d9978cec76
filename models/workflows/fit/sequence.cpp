// `fit` for a dynamic system: state-space nets, fitted to the error of a free-running simulation.

#include "weft/models/workflows/fit/sequence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/spec/model_file.hpp"
#include "weft/models/train/notes.hpp"
#include "weft/models/workflows/fit/recipe.hpp"

namespace weft {
namespace {

struct SystemFamily {
  enum class Kind : std::uint8_t { linear, bent, leaky };
  Kind kind;
  std::size_t states;
};
// The first stage of a bent system is the linear one, so that needs no trial of its own.
constexpr std::array candidate_families{
    SystemFamily{SystemFamily::Kind::bent, 3}, SystemFamily{SystemFamily::Kind::leaky, 6},
    SystemFamily{SystemFamily::Kind::bent, 2}, SystemFamily{SystemFamily::Kind::leaky, 4}};

/// Adds the net "system". The constant `usual_pace` is how far the scaled outputs move in a step.
void add_system(ModelSpec& spec, SystemFamily::Kind kind) {
  Equations net{{"start", "param(0, states)"}, {"before", "prev(state, start = start)"}};
  spec.init = {{"*.dense", UniformSpec{0.5}}};
  if (kind == SystemFamily::Kind::leaky) {
    spec.comments["system"] = "Each unit of the state moves towards its input at a fixed pace of its own.";
    net.insert(net.begin() + 1, {"pace", "min(1, 2 * usual_pace * 2^param(0, states))"});
    net.insert(net.end(), {{"state", "before + pace * (tanh(dense(concat(before, x), states)) - before)"},
                           {"y", "dense(state, width(target))"}});
    spec.init.push_back({"*.pace", UniformSpec{1}});
  } else if (kind == SystemFamily::Kind::linear) {
    spec.comments["system"] = "A linear system that starts stable.";
    net.insert(net.end(), {{"state", "before + usual_pace * (dense(concat(before, x), states) - before)"},
                           {"y", "dense(concat(before, x), width(target))"}});
  } else {
    spec.comments["system"] = "A linear system that starts stable, and a few units that bend it.";
    net.insert(net.end(),
               {{"bend", "tanh(dense(concat(before, x), 6))"},
                {"state", "before + usual_pace * (dense(concat(before, x), states) - before + linear(bend, states))"},
                {"y", "dense(concat(before, x), width(target)) + linear(bend, width(target))"}});
    spec.init.push_back({"*.linear", ExpressionSpec(0)});
  }
  spec.nets = {{"system", net}};
}

/// A family, with how it has predicted the rows that it was not trained on.
struct FamilyTrial {
  SystemFamily family;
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
    const std::vector<FamilyTrial> trials = rank_families(result);
    for (const FamilyTrial& trial : trials) {
      const ModelSpec spec = spec_of(trial.family, starts_for(trial.family), 0);
      ModelFile file(spec, {.table = table_});
      result.model = file.train(options_.run);
      if (trial.family.kind != SystemFamily::Kind::leaky && runs_away(result.model)) continue;

      result.model.recipe = to_toml(spec, options_.file.model_file);
      result.held_out = trial.scores;
      result.predictions = trial.predictions;
      std::ranges::copy(notes_on_data(file.learner()), std::back_inserter(result.notes));
      constexpr std::array names{"a linear system", "a bent linear system", "a leaky net"};
      result.notes.push_back(fmt::format("the model is {} of {} states",
                                         names.at(static_cast<std::size_t>(trial.family.kind)), trial.family.states));
      return result;
    }
    throw Divergence("no stable model of this system was found");
  }

 private:
  static constexpr std::size_t short_record = 4096;

  /// A bent system gains more from further iterations than from further starts, above all beyond the data's amplitude.
  [[nodiscard]] std::size_t starts_for(const SystemFamily& family) const {
    const bool is_leaky = family.kind == SystemFamily::Kind::leaky;
    return 2 * std::clamp<std::size_t>((is_leaky ? 12 : 6) * short_record / table_.rows(), is_leaky ? 2 : 1, 12);
  }

  /// Whether the output grows exponentially while the inputs are held at those of some row. In twice the time, that of
  /// a double integrator grows fourfold.
  [[nodiscard]] bool runs_away(const Model& model) const {
    constexpr std::size_t settings = 5;
    const std::size_t steps = std::clamp<std::size_t>(4 * std::ranges::max(rows_.records), 2000, 20'000);
    Rows held{.records = std::vector(settings, steps)};
    for (std::size_t n = 0; n < settings; ++n)
      held.rows.insert(held.rows.end(), steps, rows_.rows[(2 * n + 1) * rows_.rows.size() / (2 * settings)]);
    const std::vector<double> outputs = survey_.target.scaled(predict_rows(model, table_, held, 0)[0]);

    const std::size_t half = outputs.size() / settings / 2;
    const auto peak_of = [&](std::size_t n) {
      const auto size = [](double y) { return std::isnan(y) ? HUGE_VAL : std::abs(y); };
      return size(std::ranges::max(std::span(outputs).subspan(n * half, half), {}, size));
    };
    for (std::size_t n = 0; n < settings; ++n) {
      if (peak_of(2 * n + 1) >= std::max(30.0, 8 * peak_of(2 * n))) return true;
    }
    return false;
  }

  [[nodiscard]] double scaled(std::size_t at) const {
    return survey_.target.features[at % survey_.target.width()].scaled(measured_[at]);
  }

  [[nodiscard]] ModelSpec spec_of(const SystemFamily& family, std::size_t members, std::size_t folds) const {
    ModelSpec spec = spec_of_data(survey_, options_);
    spec.members = members;
    spec.combine = Combine::trimmed;
    spec.data.sequence = true;
    if (!options_.group.empty()) spec.data.sequence = options_.group;
    if (folds > 0) spec.data.folds = folds;
    spec.let = {{"states", family.states}, {"usual_pace", pace_}};
    add_system(spec, family.kind);
    const std::string prediction = fmt::format("system({})", net_arguments(survey_));
    spec.predict = {{"target", prediction}};

    // Each start of its own costs a few weights. Many records share one, and need a few steps to forget it.
    constexpr std::size_t most_starts = 16;
    const bool has_own_starts = rows_.records.size() > 1 && rows_.records.size() <= most_starts;
    const auto add_stage = [&](std::vector<Text> frozen, int epochs) {
      spec.stages.push_back({.loss = fmt::format("mse({}, target)", prediction),
                             .freeze = std::move(frozen),
                             .optimizer = StageSpec::Optimizer::lm,
                             .prior = 0.58,
                             .epochs = epochs,
                             .burn_in = has_own_starts ? 0 : warmup_,
                             .own_starts = has_own_starts});
    };
    if (family.kind == SystemFamily::Kind::leaky) add_stage({"*.pace"}, 100);
    if (family.kind == SystemFamily::Kind::bent) add_stage({"*.bend", "*.linear"}, 25);
    if (family.kind != SystemFamily::Kind::leaky)
      add_stage({}, family.kind == SystemFamily::Kind::bent && folds == 0 ? 160 : 60);
    return spec;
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
  [[nodiscard]] std::optional<FamilyTrial> try_out(const SystemFamily& family, const Learner& learner,
                                                   const std::vector<std::size_t>& stretch) const {
    std::optional<CrossValidation> validation = learner.cross_validation(Combine::trimmed);
    if (!validation) return std::nullopt;
    validation->folds = folds_of(learner, stretch);
    // A start that was trained for the stretch is not that of the table.
    const std::size_t warmup = warmup_ == 0 && stretch[0] != rows_.rows[0] ? 50 : warmup_;
    const HeldOut predictions{rows_, validation->predict(table_, rows_, warmup), warmup};
    FamilyTrial trial{family, predictions, score_held_out(validation->models[0], table_, predictions), 0};
    for (std::size_t n = 0; n < trial.scores.columns.size(); ++n)
      trial.error += trial.scores.columns[n].rmse * survey_.target.features[n].gain();
    return std::isfinite(trial.error) ? std::optional(std::move(trial)) : std::nullopt;
  }

  /// Cross-validates each family: a held-out stretch is not scored in training, but is still simulated through.
  /// Gives the best first, and sets the baselines.
  std::vector<FamilyTrial> rank_families(Fitted& result) const {
    const std::vector<std::size_t> stretch = liveliest_rows();
    const Table part = table_.only(stretch);
    const bool is_short = table_.rows() <= short_record;
    const std::size_t folds = std::min<std::size_t>(4, Rows::all(part, survey_.sequence).unit_count());

    std::array<std::vector<FamilyTrial>, candidate_families.size()> by_family;
    std::vector<double> fold_of_row;
    parallel_for(candidate_families.size(), options_.run.executor.threads, [&](std::size_t n) {
      ModelFile file(spec_of(candidate_families.at(n), folds * (is_short ? 4 : 2), folds), {.table = part});
      if (n == 0) fold_of_row = folds_of(file.learner(), stretch);
      try {
        file.train(options_.run.for_one_of_many(n), [&, own = candidate_families.at(n)](const History& done) {
          const bool is_linear = own.kind == SystemFamily::Kind::bent && done.stage == "1";
          if (auto trial =
                  try_out({is_linear ? SystemFamily::Kind::linear : own.kind, own.states}, file.learner(), stretch))
            by_family.at(n).push_back(std::move(*trial));
        });
      } catch (const Divergence&) {  // NOLINT(bugprone-empty-catch): this family has no scores
      }
    });

    std::vector<FamilyTrial> trials;
    std::ranges::move(by_family | std::views::join, std::back_inserter(trials));
    if (trials.empty()) throw Divergence("no model of this system could be simulated through the data");
    // Few samples cannot show that a system is unstable beyond them, which a leaky net never is.
    std::ranges::stable_sort(trials, {}, [&](const FamilyTrial& trial) {
      return trial.error * (is_short && trial.family.kind == SystemFamily::Kind::bent ? 1.5 : 1);
    });
    const auto kind_of = [](const FamilyTrial& trial) { return trial.family.kind; };
    const auto linear = std::ranges::find(trials, SystemFamily::Kind::linear, kind_of);
    if (linear != trials.end()) result.linear = linear->scores;
    result.mean = score_of_mean(survey_.target, measured_, fold_of_row, rows_, trials[0].predictions.warmup);
    return trials;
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
