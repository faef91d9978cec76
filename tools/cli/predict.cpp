// The commands that try a trained model on a table.

#include "weft/models/core/predict.hpp"

#include <fmt/format.h>

#include "input.hpp"
#include "output.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/models/core/beside_data.hpp"
#include "weft/models/core/outcomes.hpp"
#include "weft/models/core/start_state.hpp"
#include "weft/models/formats/weft_file.hpp"
#include "weft/models/workflows/invert/refine.hpp"

namespace weft::cli {
namespace {

void note_all(const std::vector<std::string>& notes) {
  for (const std::string& text : notes) note(text);
}

void note_misses(const Model& model, const Table& designs, bool are_refined) {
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
  if (missed.empty()) return;
  note(fmt::format("by {}, the target is not reached in {}; the nearest for row {} is {}{}",
                   to_string(best_witness(model)), listed_rows(missed), missed[0] + 1, fmt::join(nearest, ", "),
                   is_too_rough(model) ? "; the forward model is too rough to vouch for any design"
                   : are_refined       ? ""
                                       : "; --refine searches further"));
}

Model load_for_data(const Arguments& arguments) {
  Model model = load(arguments.model);
  if (!arguments.plant.empty()) {
    if (!model.inversion) throw Error("--plant checks the designs of an inverse, and this model is none");
    model.inversion->plant = simulator_of(arguments, arguments.plant)
                                 .as_plant("simulator", model.group(model.inversion->action).columns(),
                                           model.group(model.inversion->outcome).columns());
  }
  if (arguments.data.empty()) return model;
  const Values outputs = model.outputs();
  const bool measures =
      std::ranges::any_of(dependencies(outputs, Kind::input), is_measurement) || !start_weights(outputs).empty();
  if (measures && arguments.warmup == 0)
    note("this model can set its state from the first measured targets: see --warmup");
  if (!measures && arguments.warmup > 0)
    note("this model has no measured() and no start to fit, so it reads no target during the warm-up");
  return model;
}

}  // namespace

void predict(const Arguments& arguments) {
  const Model model = load_for_data(arguments);
  const Table table = read_data(arguments, {.keeps_rows = !arguments.format.contains("close_gaps")});
  const std::vector<std::string> kept = table.expand(arguments.kept);
  const bool searches = arguments.refine || arguments.designs;
  const bool shows_outcomes = searches || !arguments.plant.empty();
  if (shows_outcomes && arguments.interval) throw Error("an inverse has no intervals");

  const Rows readable = readable_rows(model, table);
  std::optional<Table> checked;
  if (shows_outcomes || (model.inversion && model.inversion->space)) {
    const Table targets = table.with_missing(model.markers).only(readable.rows);
    checked = with_rows_of(table, readable.rows,
                           refine(model, targets, {arguments.designs.value_or(1), searches, arguments.threads}));
    note_misses(model, *checked, searches);
  }
  const Table predicted =
      checked && shows_outcomes
          ? *checked
          : weft::predict(model, table, {.warmup = arguments.warmup, .interval = arguments.interval});
  note_all(readable.notes);
  note_all(notes_on(cautions(model, table)));
  print_table(with_columns_of(table, kept, predicted), arguments.json);
}

void eval(const Arguments& arguments) {
  const Model model = load_for_data(arguments);
  const Table table = read_data(arguments);
  const std::vector<Scores> parts = score(model, table, {arguments.warmup, arguments.by});
  note_all(notes_on(cautions(model, table)));
  if (model.sequence.declared) note_all(Rows::all(table, model.sequence).notes);
  if (model.was_trained_on(table)) note("the model was trained on this table, so these errors flatter it");
  if (!model.sequence.declared && parts[0].rows < table.rows())
    note(fmt::format("{} rows lack a target, and are left out", table.rows() - parts[0].rows));

  Json json = to_json(parts[0]);
  std::string text = fmt::format("{} rows:\n{}", parts[0].rows, describe(parts[0]));
  for (const Scores& part : std::span(parts).subspan(1)) {
    json["by"][part.label] = to_json(part);
    text += fmt::format("\n{} = {}, {} rows:\n{}", arguments.by, part.label, part.rows, describe(part));
  }
  if (model.inversion && model.inversion->plant) {
    json["plant_calls"] = model.inversion->plant_calls;
    text += fmt::format("plant calls in training: {}\n", model.inversion->plant_calls);
  }
  arguments.json ? print_json(json) : print(text);
}

void report(const Arguments& arguments) {
  check_output(arguments.report, {arguments.model, arguments.data});
  const Model model = load_for_data(arguments);
  const std::optional<Table> table = arguments.data.empty() ? std::nullopt : std::optional(read_data(arguments));
  write_report(arguments, [&](const ReportOptions& page) { return weft::report(model, table, page); });
  arguments.json ? print_json({{"output", arguments.report}}) : print(fmt::format("saved {}\n", arguments.report));
}

}  // namespace weft::cli
