#include "weft/models/report/readings.hpp"

#include <algorithm>

#include "weft/models/core/outcomes.hpp"
#include "weft/models/core/predict.hpp"

namespace weft::reporting {
namespace {

struct Verdict {
  std::string judge;
  Numbers outcomes;  // in the user's units, a row after another
};

/// What the `actions` of an inverse achieve; empty if there is nothing to tell by.
std::optional<Verdict> achieved(const Model& model, const Inversion& inversion, const Numbers& actions,
                                const Table& table, const Rows& rows) {
  if (std::ranges::none_of(outcome_sources, std::bind_front(has_source, inversion))) return std::nullopt;
  const OutcomeSource source = best_source(model);
  const std::string caveat =
      source == OutcomeSource::forward ? ", which flatters an inverse that was trained through it" : "";
  return Verdict{to_string(source) + caveat, outcomes_of(model, source, actions, table, rows)};
}

/// The number, or the position of the label, that the elements of one cell stand for.
double value_of(const Feature& feature, std::span<const double> elements) {
  return feature.labels.empty() ? elements[0]
                                : static_cast<double>(std::ranges::max_element(elements) - elements.begin());
}

/// `elements` begin with those of `feature` in the first row, and `stride` of them make a row.
Reading read(const Feature& feature, std::span<const double> elements, std::size_t stride, const Table& table,
             const Rows& rows, std::size_t warmup) {
  const Group alone{feature.name, {feature}};
  const std::size_t width = feature.width();
  const Table::Column* column = table.has(feature.name) ? &table.column(feature.name) : nullptr;
  const std::vector<std::size_t> steps = rows.steps();
  std::vector<std::size_t> present = rows.rows;
  std::erase_if(present, [&](std::size_t row) { return column == nullptr || column->is_missing(row); });
  const Numbers cells = present.empty() ? Numbers() : alone.read(table, present);

  Reading reading{feature};
  Numbers computed;
  Numbers measured;
  for (std::size_t n = 0, next = 0; n < rows.rows.size(); ++n) {
    const bool is_warm = (rows.records.empty() || steps[n] >= warmup) && rows.is_scored(n);
    const bool is_present = next < present.size() && present[next] == rows.rows[n];
    const auto own = elements.subspan(n * stride, width);
    const auto cell = is_present ? std::span(cells).subspan(next++ * width, width) : std::span<const double>();
    reading.computed.push_back(is_warm ? value_of(feature, own) : missing);
    reading.measured.push_back(is_present ? value_of(feature, cell) : missing);
    if (!is_warm || !is_present) continue;
    computed.insert(computed.end(), own.begin(), own.end());
    measured.insert(measured.end(), cell.begin(), cell.end());
    ++reading.scored;
  }
  if (reading.scored > 0) reading.score = score(alone, std::move(computed), std::move(measured)).columns[0];
  return reading;
}

}  // namespace

Readings::Readings(const Model& model, const Table& table, Rows predicted_rows, const std::vector<Numbers>& results,
                   std::size_t warmup)
    : rows(std::move(predicted_rows)) {
  const auto add = [&](std::vector<Reading>& readings, const Group& group, std::span<const double> elements) {
    for (const Feature& feature : group.features) {
      readings.push_back(read(feature, elements, group.width(), table, rows, warmup));
      elements = elements.subspan(feature.width());
    }
  };
  scored_parts(table, rows, {warmup});  // refuses a warm-up that leaves nothing
  for (std::size_t n = 0; n < results.size(); ++n) {
    const std::string& group = model.predictions[n].group;
    add(predicted, model.group(group), results[n]);
    if (!model.inversion || model.inversion->action != group) continue;
    if (const auto verdict = achieved(model, *model.inversion, results[n], table, rows)) {
      add(outcomes, model.group(model.inversion->outcome), verdict->outcomes);
      judge = verdict->judge;
      if (model.inversion->plant || model.inversion->judge_errors.empty()) continue;
      std::vector<ColumnScore> scores;
      for (const Reading& reading : outcomes) scores.push_back(reading.score);
      raise_to_judge_errors(*model.inversion, scores);
      for (std::size_t k = 0; k < scores.size(); ++k) outcomes[k].score = scores[k];
      judge += ", and the table gives no error below that model's own";
    }
  }
}

Numbers residuals(const Numbers& measured, const Numbers& computed) {
  Numbers result(measured.size());
  std::ranges::transform(measured, computed, result.begin(), std::minus());
  return result;
}

}  // namespace weft::reporting
