#include "weft/models/workflows/fit/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "weft/models/spec/model_file.hpp"
#include "weft/models/workflows/fit/recipe.hpp"
#include "weft/models/workflows/fit/sequence.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;

/// The shares, in hundredths that add up to 1, at which the sum of `errors` has the least squares. It moves one
/// hundredth at a time from one candidate to another, for as long as that helps.
Numbers best_shares(const std::vector<Numbers>& errors) {
  constexpr double parts = 100;
  const std::size_t count = errors.size();
  std::vector<Numbers> products(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const Numbers& other : errors)
      products[i].push_back(std::transform_reduce(other.begin(), other.end(), errors[i].begin(), 0.0));
  }
  const auto squares = [&](const Numbers& shares) {
    double total = 0;
    for (std::size_t i = 0; i < count; ++i)
      total += shares[i] * std::transform_reduce(shares.begin(), shares.end(), products[i].begin(), 0.0);
    return total;
  };
  Numbers shares(count);
  shares[0] = parts;
  for (Numbers before; before != shares;) {
    before = shares;
    for (std::size_t move = 0; move < count * count; ++move) {
      Numbers trial = shares;
      ++trial[move / count];
      if (--trial[move % count] >= 0 && squares(trial) < squares(shares)) shares = trial;
    }
  }
  for (double& share : shares) share /= parts;
  return shares;
}

/// One column of `errors`, which has `width` in each row.
Numbers sizes_of(const Numbers& errors, std::size_t column, std::size_t width) {
  Numbers sizes;
  for (std::size_t at = column; at < errors.size(); at += width) sizes.push_back(std::abs(errors[at]));
  return sizes;
}

bool is_as_good(const Scores& baseline, const Scores& model) {
  return std::ranges::equal(baseline.columns, model.columns, [](const ColumnScore& a, const ColumnScore& b) {
    return a.accuracy ? a.accuracy >= b.accuracy : a.rmse <= 1.02 * b.rmse;
  });
}

/// The stand-in prediction says which columns are targets. The real one is known only after training.
ModelFile build(const Recipe& recipe, const Table& table) { return ModelFile(recipe.spec({1}), {.table = table}); }

/// The penalty at which the linear net does best out of fold. It is weakened for as long as that helps.
double best_linear_decay(const Survey& survey, const Table& table, const FitOptions& options) {
  constexpr std::size_t ample_rows_per_input = 100;
  const double weakest = 0.1 / static_cast<double>(survey.rows);
  if (survey.rows >= ample_rows_per_input * survey.inputs()) return weakest;

  const auto error_at = [&](double decay) {
    const Model model = build(Recipe(survey, options, decay), table).train(options.run);
    double total = 0;
    for (const Outcome& member : model.history[0].members) total += member.score;
    return total;
  };
  double best = 64 * static_cast<double>(survey.inputs()) / static_cast<double>(survey.rows);
  double least = error_at(best);
  while (best > weakest) {
    const double error = error_at(best / 4);
    if (!(error < std::exchange(least, error))) break;
    best /= 4;
  }
  return best;
}

Fitted fit_table(const Table& table, const FitOptions& options) {
  const Survey survey(table, options);
  Recipe recipe(survey, options, best_linear_decay(survey, table, options));
  recipe.add_nonlinear_nets();
  ModelFile file = build(recipe, table);
  file.train(options.run);
  const Learner& learner = file.learner();
  const Group& target = learner.model().group("target");
  const std::size_t width = target.width();

  std::vector<Prediction> candidates;
  for (const std::string& expression : recipe.predictions())
    candidates.push_back({target.name, file.value(expression)});
  const std::optional<CrossValidation> validation = learner.cross_validation(Combine::mean, candidates);
  if (!validation) throw Divergence("a net diverged on one of the folds, so its held-out error is unknown");
  const std::vector<Numbers> predicted =
      validation->predict(learner.table(), learner.training_rows(), 0, options.run.executor.threads);
  const Numbers measured = learner.training_values(target);

  std::vector<Numbers> errors = predicted;
  for (Numbers& own : errors) {
    for (std::size_t at = 0; at < own.size(); ++at)
      own[at] = (own[at] - measured[at]) * target.features[survey.classifies() ? 0 : at % width].gain();
  }
  const Numbers shares = best_shares(errors);
  Numbers blended(measured.size());
  for (std::size_t at = 0; at < measured.size(); ++at) {
    for (std::size_t n = 0; n < shares.size(); ++n) blended[at] += shares[n] > 0 ? shares[n] * predicted[n][at] : 0;
  }

  Model model = learner.model().predicting({{target.name, file.value(recipe.blend(shares))}});
  model.trained_on = model.digest(table);
  model.recipe = to_toml(recipe.spec(shares), options.file.model_file);
  Numbers residuals(measured.size());
  std::ranges::transform(blended, measured, residuals.begin(), std::minus());
  for (std::size_t n = 0; n < width && !survey.classifies(); ++n)
    model.held_out_errors[target.features[n].name] = ErrorSizes(sizes_of(residuals, n, width));

  Fitted result{.model = model.with_members(model.sound_members()),
                .notes = survey.notes,
                .held_out = score(target, blended, measured),
                .linear = score(target, predicted[0], measured),
                .mean = score_of_mean(target, measured, learner.folds(), learner.training_rows(), 0),
                .predictions = {learner.training_rows(), {blended}}};
  std::ranges::copy(file.notes(), std::back_inserter(result.notes));
  return result;
}

}  // namespace

Fitted fit(const Table& table, const FitOptions& options) {
  FitOptions whole = options;
  whole.run = options.run.to_the_end();
  Fitted result = options.sequence ? fit_sequence(table, whole) : fit_table(table, whole);
  result.predictions.baselines = {{"linear model", result.linear},
                                  {result.mean.mse ? "mean" : "commonest label", result.mean}};
  result.mean_is_as_good = is_as_good(result.mean, result.held_out);
  result.linear_is_as_good = is_as_good(result.linear, result.held_out);
  return result;
}

}  // namespace weft
