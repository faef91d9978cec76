#include "weft/models/core/score.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/core/outcomes.hpp"
#include "weft/models/core/predict.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;
using Positions = std::vector<std::size_t>;

/// A group's elements as computed and as measured, a row after another.
struct Pairing {
  /// The mean over some rows of `term`, a function of one element's error and its measured value.
  template <class Term>
  [[nodiscard]] double mean(const Positions& rows, std::size_t element, Term term) const {
    const std::size_t width = group->width();
    double total = 0;
    for (const std::size_t row : rows) {
      const std::size_t at = row * width + element;
      total += term(computed[at] - measured[at], measured[at]);
    }
    return total / static_cast<double>(rows.size());
  }

  [[nodiscard]] double mse(const Positions& rows, std::size_t element) const {
    return mean(rows, element, [](double error, double) { return error * error; });
  }

  [[nodiscard]] ColumnScore column(const Positions& rows, const Feature& feature, std::size_t element) const {
    ColumnScore score{feature.name};
    if (!feature.labels.empty()) {
      const auto is_right = [&, width = group->width()](std::size_t row) {
        const auto own = std::span(computed).subspan(row * width + element, feature.width());
        return measured[static_cast<std::size_t>(&*std::ranges::max_element(own) - computed.data())] == 1;
      };
      score.accuracy = static_cast<double>(std::ranges::count_if(rows, is_right)) / static_cast<double>(rows.size());
      return score;
    }
    const double origin = measured[rows[0] * group->width() + element];  // so that equal values have no variance at all
    const double centre = mean(rows, element, [&](double, double x) { return x - origin; });
    const double variance = mean(rows, element, [&](double, double x) { return std::pow(x - origin - centre, 2); });
    score.rmse = std::sqrt(mse(rows, element));
    score.mae = mean(rows, element, [&](double error, double) {
      score.largest = std::max(std::abs(error), score.largest);
      return std::abs(error);
    });
    score.r2 = variance > 0 ? 1 - score.rmse * score.rmse / variance : std::nan("");
    return score;
  }

  void add_columns(const Positions& rows, std::vector<ColumnScore>& scores) const {
    std::size_t element = 0;
    for (const Feature& feature : group->features) {
      scores.push_back(column(rows, feature, element));
      element += feature.width();
    }
  }

  const Group* group;
  Numbers computed;
  Numbers measured;
};

std::optional<double> overall_mse(const std::vector<Pairing>& pairings, const Positions& rows) {
  double total = 0;
  double count = 0;
  for (const Pairing& pairing : pairings) {
    std::size_t element = 0;
    for (const Feature& feature : pairing.group->features) {
      total += feature.labels.empty() ? pairing.mse(rows, element) : 0;
      count += feature.labels.empty() ? 1 : 0;
      element += feature.width();
    }
  }
  return count > 0 ? std::optional(total / count) : std::nullopt;
}

class Scorer {
 public:
  /// `compute` gives the predictions of `model`, or of models like it, for some arrangement of `rows`.
  Scorer(const Model& model, const std::function<std::vector<Numbers>(const Rows&)>& compute, const Table& table,
         const Rows& rows, std::size_t warmup)
      : model_(model), table_(table), rows_(rows) {
    const std::vector<Numbers> predicted = compute(rows);
    in_order_ = paired(predicted);
    const bool is_dynamic = depends_on_time(model_.outputs());
    if (is_dynamic) one_step_ = corrected(in_order_);
    if (is_dynamic && warmup == 0) {
      alone_ = paired(compute({rows.rows, std::vector<std::size_t>(rows.rows.size(), 1)}));
    }
    if (const auto& inversion = model_.inversion) pair_outcomes(*inversion, predicted);
  }

  [[nodiscard]] Scores operator()(const std::string& label, const Positions& rows) const {
    Scores scores{.label = label,
                  .rows = rows.size(),
                  .mse = overall_mse(in_order_, rows),
                  .mse_alone = overall_mse(alone_, rows),
                  .mse_one_step = overall_mse(one_step_, rows),
                  .mse_on_plant = overall_mse(outcomes_[0], rows),
                  .mse_judged = overall_mse(outcomes_[1], rows),
                  .mse_expected = overall_mse(outcomes_[2], rows)};
    for (const Pairing& pairing : in_order_) pairing.add_columns(rows, scores.columns);
    const auto* const best = std::ranges::find_if_not(outcomes_, &std::vector<Pairing>::empty);
    if (best != outcomes_.end()) best->front().add_columns(rows, scores.outcomes);
    if (const auto& inversion = model_.inversion; inversion && !inversion->plant && !inversion->judge_errors.empty()) {
      raise_to_judge_errors(*inversion, scores.outcomes);
      scores.mse_judged = 0;
      for (const ColumnScore& column : scores.outcomes)
        *scores.mse_judged += column.rmse * column.rmse / static_cast<double>(scores.outcomes.size());
    }
    return scores;
  }

 private:
  [[nodiscard]] Pairing pair(const std::string& group, Numbers computed) const {
    return {&model_.group(group), std::move(computed), model_.group(group).read(table_, rows_.rows)};
  }

  [[nodiscard]] std::vector<Pairing> paired(std::vector<Numbers> predicted) const {
    std::vector<Pairing> pairings;
    for (std::size_t n = 0; n < predicted.size(); ++n) {
      const std::string& group = model_.predictions[n].group;
      // An inverse is judged by its outcomes, so it needs no measured actions.
      const auto& inversion = model_.inversion;
      if (inversion && inversion->action == group &&
          (inversion->space || !table_.has(model_.group(group).features[0].name)))
        continue;
      pairings.push_back(pair(group, std::move(predicted[n])));
    }
    return pairings;
  }

  /// Each prediction less the error of the step before.
  [[nodiscard]] std::vector<Pairing> corrected(std::vector<Pairing> pairings) const {
    const std::vector<std::size_t> steps = rows_.steps();
    for (auto& [group, computed, measured] : pairings) {
      const std::size_t width = group->width();
      for (std::size_t at = computed.size(); at-- > 0;) {
        if (steps[at / width] > 0) computed[at] -= computed[at - width] - measured[at - width];
      }
    }
    return pairings;
  }

  void pair_outcomes(const Inversion& inversion, const std::vector<Numbers>& predicted) {
    const auto action = std::ranges::find(model_.predictions, inversion.action, &Prediction::group);
    const Numbers& actions = predicted.at(static_cast<std::size_t>(action - model_.predictions.begin()));
    for (std::size_t n = 0; n < outcome_sources.size(); ++n) {
      if (has_source(inversion, outcome_sources.at(n)))
        outcomes_.at(n) = {pair(inversion.outcome, outcomes_of(model_, outcome_sources.at(n), actions, table_, rows_))};
    }
  }

  const Model& model_;
  const Table& table_;
  const Rows& rows_;
  std::vector<Pairing> in_order_;
  std::vector<Pairing> alone_;
  std::vector<Pairing> one_step_;
  std::array<std::vector<Pairing>, outcome_sources.size()> outcomes_;
};

}  // namespace

std::vector<std::pair<std::string, Positions>> scored_parts(const Table& table, const Rows& rows,
                                                            const ScoreOptions& options) {
  std::vector<std::pair<std::string, Positions>> parts(1);
  std::map<std::string, std::size_t> part_of;
  const Table::Column* by = options.by.empty() ? nullptr : &table.column(options.by);
  const std::vector<std::size_t> steps = rows.steps();
  for (std::size_t n = 0; n < steps.size(); ++n) {
    if ((!rows.records.empty() && steps[n] < options.warmup) || !rows.is_scored(n)) continue;
    parts[0].second.push_back(n);
    if (by == nullptr) continue;
    const auto [entry, is_new] = part_of.try_emplace(by->label(rows.rows[n]), parts.size());
    if (is_new) parts.emplace_back(entry->first, Positions());
    parts[entry->second].second.push_back(n);
  }
  if (parts[0].second.empty()) throw Error(fmt::format("a warm-up of {} steps leaves no row to score", options.warmup));
  return parts;
}

void raise_to_judge_errors(const Inversion& inversion, std::span<ColumnScore> outcomes) {
  for (std::size_t n = 0; n < std::min(outcomes.size(), inversion.judge_errors.size()); ++n) {
    const auto [rmse, mae, largest] = inversion.judge_errors[n];
    ColumnScore& own = outcomes[n];
    if (own.rmse >= rmse) continue;
    own = {own.column, rmse, std::max(mae, own.mae), std::max(largest, own.largest),
           1 - (1 - own.r2) * std::pow(rmse / own.rmse, 2)};
  }
}

double Scores::overall_rmse() const {
  return std::sqrt(mse_on_plant.value_or(mse_judged.value_or(mse_expected.value_or(mse.value_or(std::nan(""))))));
}

std::vector<Scores> score(const Model& model, const Table& table, const Rows& rows, const ScoreOptions& options) {
  const auto compute = [&](const Rows& some) { return predict_rows(model, table, some, options.warmup); };
  const Scorer scorer(model, compute, table, rows, options.warmup);
  std::vector<Scores> results;
  for (const auto& [label, positions] : scored_parts(table, rows, options)) results.push_back(scorer(label, positions));
  return results;
}

Scores score(const Group& group, Numbers computed, Numbers measured) {
  Positions rows(measured.size() / group.width());
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<Pairing> pairings{{&group, std::move(computed), std::move(measured)}};
  Scores scores{.rows = rows.size(), .mse = overall_mse(pairings, rows)};
  pairings[0].add_columns(rows, scores.columns);
  return scores;
}

Scores score_of_mean(const Group& group, const Numbers& measured, std::span<const double> folds, const Rows& rows,
                     std::size_t warmup) {
  struct Sum {
    Numbers elements;
    double rows = 0;
  };
  const std::size_t width = group.width();
  const Positions scored = scored_parts({}, rows, {warmup})[0].second;
  const Sum none{Numbers(width)};
  Sum all_rows = none;
  std::map<double, Sum> by_fold;
  for (const std::size_t n : scored) {
    for (Sum* sum : {&all_rows, &by_fold.try_emplace(folds[n], none).first->second}) {
      for (std::size_t k = 0; k < width; ++k) sum->elements[k] += measured[n * width + k];
      ++sum->rows;
    }
  }

  Numbers means;
  Numbers kept;
  for (const std::size_t n : scored) {
    // The rows that are in no fold may be most of them. And among labels that are about as common, taking a fold off
    // would pick the one that is rarest in it.
    const Sum& own =
        folds[n] < 0 || by_fold.size() == 1 || !group.features[0].labels.empty() ? none : by_fold[folds[n]];
    for (std::size_t k = 0; k < width; ++k) {
      means.push_back((all_rows.elements[k] - own.elements[k]) / (all_rows.rows - own.rows));
      kept.push_back(measured[n * width + k]);
    }
  }
  return score(group, std::move(means), std::move(kept));
}

std::vector<Numbers> CrossValidation::predict(const Table& table, const Rows& rows, std::size_t warmup,
                                              std::size_t threads) const {
  std::vector<Numbers> merged;
  for (const Prediction& prediction : models.at(0).predictions)
    merged.emplace_back(rows.rows.size() * models[0].group(prediction.group).width());
  parallel_for(models.size(), threads, [&](std::size_t fold) {
    // A record must be simulated whole, even for a few of its rows.
    Rows needed{.records = rows.records};
    std::vector<std::pair<std::size_t, std::size_t>> places;  // in `needed` and in `rows`
    for (std::size_t n = 0; n < rows.rows.size(); ++n) {
      const bool is_own = std::max(0.0, folds[n]) == static_cast<double>(fold);
      if (is_own) places.emplace_back(needed.rows.size(), n);
      if (is_own || !rows.records.empty()) needed.rows.push_back(rows.rows[n]);
    }
    if (places.empty()) return;
    const std::vector<Numbers> own = predict_rows(models[fold], table, needed, warmup);
    for (std::size_t n = 0; n < own.size(); ++n) {
      const std::size_t width = own[n].size() / needed.rows.size();
      for (const auto& [from, to] : places) std::copy_n(&own[n][from * width], width, &merged[n][to * width]);
    }
  });
  return merged;
}

Scores score_held_out(const Model& model, const Table& table, const HeldOut& held_out) {
  // They are at hand for one order of the rows alone.
  const auto compute = [&](const Rows& some) {
    return &some == &held_out.rows ? held_out.predicted : std::vector<Numbers>();
  };
  return Scorer(model, compute, table, held_out.rows, held_out.warmup)(
      {}, scored_parts(table, held_out.rows, {held_out.warmup})[0].second);
}

Scores score(const CrossValidation& validation, const Table& table, const Rows& rows, std::size_t warmup) {
  const auto compute = [&](const Rows& some) { return validation.predict(table, some, warmup); };
  return Scorer(validation.models.at(0), compute, table, rows, warmup)({},
                                                                       scored_parts(table, rows, {warmup})[0].second);
}

std::vector<Scores> score(const Model& model, const Table& table, const ScoreOptions& options) {
  const Table marked = table.with_missing(model.markers);
  // A target that is filled in would be no measurement.
  std::vector<std::string> targets;
  for (const Prediction& prediction : model.predictions) {
    for (const Feature& feature : model.group(prediction.group).features) {
      if (feature.fills_missing && table.has(feature.name)) targets.push_back(feature.name);
    }
  }
  return score(model, marked, Rows::all(marked, model.sequence).complete_in(marked, targets), options);
}

}  // namespace weft
