#include "weft/models/core/outcomes.hpp"

#include <algorithm>
#include <cmath>

#include "weft/graph/runtime/evaluate.hpp"
#include "weft/models/core/predict.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;

Numbers with_means_for_failures(Numbers outcomes, std::size_t width) {
  Numbers sums(width);
  Numbers counts(width);
  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    if (std::isnan(outcomes[at])) continue;
    sums[at % width] += outcomes[at];
    ++counts[at % width];
  }
  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    if (std::isnan(outcomes[at])) outcomes[at] = sums[at % width] / counts[at % width];
  }
  return outcomes;
}

}  // namespace

bool has_source(const Inversion& inversion, OutcomeSource source) {
  if (source == OutcomeSource::plant) return inversion.plant.has_value();
  return !(source == OutcomeSource::judge ? inversion.judge : inversion.forward).empty();
}

OutcomeSource best_source(const Model& model) {
  for (const OutcomeSource source : outcome_sources) {
    if (model.inversion && has_source(*model.inversion, source)) return source;
  }
  throw Error("this model is not an inverse with a plant or a forward model", {}, "`weft invert` makes one");
}

const char* to_string(OutcomeSource source) {
  constexpr std::array names{"the plant", "an independent forward model", "its own forward model"};
  return names.at(static_cast<std::size_t>(source));
}

std::vector<double> outcomes_of(const Model& model, OutcomeSource source, const std::vector<double>& actions,
                                const Table& table, const Rows& rows) {
  if (!model.inversion || !has_source(*model.inversion, source)) throw Error("the model has no such source");
  const Inversion& inversion = *model.inversion;
  if (source == OutcomeSource::plant && inversion.plant) {
    Numbers outcomes = inversion.plant->simulate(actions);
    // Actions that are no numbers come of divergence, which must show.
    if (!std::ranges::all_of(actions, [](double x) { return std::isfinite(x); })) return outcomes;
    return with_means_for_failures(std::move(outcomes), inversion.plant->definition().outputs.size());
  }

  const Model forward =
      model.predicting({{inversion.outcome, source == OutcomeSource::judge ? inversion.judge : inversion.forward}});
  const Values outputs = forward.outputs();
  const Data data = read_inputs(model, outputs, table, rows, 0, {.inputs = {{inversion.action, actions}}});
  return evaluate(outputs[0], data,
                  {quickest_backend(outputs, actions.size() / model.group(inversion.action).width())});
}

Numbers spreads_of(const Group& response, const Numbers& rows) {
  // Eight tenths of a normal sample lie within 2.56 deviations. A quarter more leaves room for skew and for chance.
  constexpr double deviations_per_bulk = 1.25 / 2.56;
  const Numbers scaled = response.scaled(rows);
  Numbers spreads;
  for (std::size_t element = 0; element < response.width(); ++element) {
    Numbers x;
    for (std::size_t at = element; at < scaled.size(); at += response.width()) x.push_back(scaled[at]);
    std::ranges::sort(x);
    const double bulk = x[x.size() - 1 - x.size() / 10] - x[x.size() / 10];
    spreads.push_back(bulk > 0 ? std::min(1.0, deviations_per_bulk * bulk) : 1);
  }
  return spreads;
}

Numbers misses_between(const Model& model, const Numbers& a, const Numbers& b) {
  const Inversion inversion = model.inversion.value_or(Inversion());
  const Group& response = model.group(inversion.outcome);
  const std::size_t width = response.width();
  Numbers spreads = inversion.space.value_or(DesignSpace()).spreads;
  spreads.resize(width, 1);
  const Numbers x = response.scaled(a);
  const Numbers y = response.scaled(b);
  Numbers misses(x.size() / width);
  for (std::size_t at = 0; at < x.size(); ++at)
    misses[at / width] += std::pow((x[at] - y.at(at)) / spreads[at % width], 2);
  for (double& miss : misses) miss = std::sqrt(miss / static_cast<double>(width));
  return misses;
}

Attainment::Attainment(const Model& model, const Numbers& designs, const Numbers& wanted) : source(best_source(model)) {
  const Inversion inversion = model.inversion.value_or(Inversion());
  achieved = inversion.plant ? inversion.plant->simulate(designs) : outcomes_of(model, source, designs);
  misses = misses_between(model, achieved, wanted);
  if (inversion.plant) return;
  const Numbers expected = misses_between(model, outcomes_of(model, OutcomeSource::forward, designs), wanted);
  const double margin = inversion.space.value_or(DesignSpace()).margin;
  for (std::size_t n = 0; n < misses.size(); ++n) misses[n] = std::max(misses[n], expected[n]) + margin;
}

bool is_too_rough(const Model& model) {
  const auto& inversion = model.inversion;
  return inversion && !inversion->plant && inversion->space && inversion->space->margin >= inversion->space->tolerance;
}

}  // namespace weft
