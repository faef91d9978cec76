#include "weft/models/workflows/use.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/models/core/beside_data.hpp"
#include "weft/models/core/outcomes.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/core/start_state.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/workflows/invert/refine.hpp"

namespace weft {
namespace {

void add_notes(std::vector<std::string>& notes, const std::vector<std::string>& more) {
  notes.insert(notes.end(), more.begin(), more.end());
}

std::vector<std::string> notes_on_misses(const Model& model, const Table& designs, bool are_refined) {
  std::vector<std::size_t> missed;
  std::vector<std::string> nearest;
  const Table::Column& reached = designs.column("reached");
  for (std::size_t n = 0; n < designs.rows(); ++n) {
    const std::size_t row =
        designs.names()[0] == "row" ? static_cast<std::size_t>(designs.column("row").number(n)) - 1 : n;
    if (reached.is_missing(n) || reached.number(n) != 0 || (!missed.empty() && missed.back() == row)) continue;
    missed.push_back(row);
    if (missed.size() > 1) continue;
    for (const std::string& column : designs.expand({"*_achieved"}))
      nearest.push_back(fmt::format(
          "{} = {}", column, designs.column(column).is_missing(n) ? "none" : brief(designs.column(column).number(n))));
  }
  if (missed.empty()) return {};
  return {fmt::format("by {}, the target is not reached in {}; the nearest for row {} is {}{}",
                      to_string(best_source(model)), listed_rows(missed), missed[0] + 1, fmt::join(nearest, ", "),
                      is_too_rough(model) ? "; the forward model is too rough to vouch for any design"
                      : are_refined       ? ""
                                          : "; `refine` searches further")};
}

}  // namespace

Model checked_on(Model inverse, const Simulator& simulator) {
  if (!inverse.inversion) throw Error("`plant` checks the designs of an inverse, and this model is none");
  inverse.inversion->plant = simulator.as_plant("simulator", inverse.group(inverse.inversion->action).columns(),
                                                inverse.group(inverse.inversion->outcome).columns());
  return inverse;
}

std::vector<std::string> notes_on_warmup(const Model& model, std::size_t warmup) {
  const Values outputs = model.outputs();
  const bool measures =
      std::ranges::any_of(dependencies(outputs, Kind::input), is_measurement) || !start_weights(outputs).empty();
  if (measures == (warmup > 0)) return {};
  return {measures ? "this model can set its state from the first measured targets: see `warmup`"
                   : "this model has no measured() and no start to fit, so it reads no target during the warm-up"};
}

Predicted run_predict(const Model& model, const Table& data, const PredictRequest& request) {
  const std::vector<std::string> kept = data.expand(request.keep);
  const bool searches = request.refine || request.designs;
  const bool shows_outcomes = searches || request.plant;
  if (shows_outcomes && request.interval) throw Error("an inverse has no intervals");

  Predicted result{.notes = notes_on_warmup(model, request.warmup)};
  const Rows readable = readable_rows(model, data);
  if (shows_outcomes || (model.inversion && model.inversion->space)) {
    const Model inverse = request.plant ? checked_on(model, *request.plant) : model;
    const Table targets = data.with_missing(model.markers).only(readable.rows);
    result.table = with_rows_of(data, readable.rows,
                                refine(inverse, targets, {request.designs.value_or(1), searches, request.threads}));
    add_notes(result.notes, notes_on_misses(inverse, result.table, searches));
  }
  if (!shows_outcomes) result.table = predict(model, data, {.warmup = request.warmup, .interval = request.interval});
  result.table = with_columns_of(data, kept, result.table);
  add_notes(result.notes, readable.notes);
  add_notes(result.notes, notes_on(cautions(model, data)));
  return result;
}

Evaluated run_eval(const Model& model, const Table& data, const EvalRequest& request) {
  const Model checked = request.plant ? checked_on(model, *request.plant) : model;
  Evaluated result{.parts = score(checked, data, {request.warmup, request.by}),
                   .plant_calls = checked.plant_calls(),
                   .notes = notes_on_warmup(model, request.warmup)};
  add_notes(result.notes, notes_on(cautions(model, data)));
  if (model.sequence.declared) add_notes(result.notes, Rows::all(data, model.sequence).notes);
  if (model.was_trained_on(data))
    result.notes.emplace_back("the model was trained on this table, so these errors flatter it");
  if (const std::size_t left_out = data.rows() - result.parts[0].rows; !model.sequence.declared && left_out > 0)
    result.notes.push_back(fmt::format("{} rows lack a target, and are left out", left_out));
  return result;
}

}  // namespace weft
