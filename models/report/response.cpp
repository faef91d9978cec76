#include "weft/models/report/response.hpp"

#include <algorithm>
#include <set>

#include "weft/graph/ir/walk.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/report/chart.hpp"
#include "weft/models/report/page.hpp"
#include "weft/models/report/text.hpp"
#include "weft/models/workflows/statistics.hpp"

namespace weft::reporting {
namespace {

constexpr std::size_t settling_steps = 500;
constexpr std::size_t least_outputs = 3;  // that are shown, however many inputs there are
constexpr std::size_t most_charts = 24;

/// A column, and where its elements begin among those that a `Predictor` takes or gives.
struct Port {
  Feature feature;
  std::size_t first;
};

std::vector<Port> ports_of(const std::vector<const Group*>& groups) {
  std::vector<Port> ports;
  for (const Group* group : groups) {
    for (const Feature& feature : group->features)
      ports.push_back({feature, ports.empty() ? 0 : ports.back().first + ports.back().feature.width()});
  }
  return ports;
}

/// `count` values across the training range, or the position of each label.
Numbers sweep_of(const Feature& feature, std::size_t count) {
  if (!feature.labels.empty()) return counting(0, feature.width());
  Numbers values = counting(0, count);
  for (double& value : values) {
    const double share = value / static_cast<double>(count - 1);
    value = feature.logarithmic ? feature.least * std::pow(feature.greatest / feature.least, share)
                                : std::lerp(feature.least, feature.greatest, share);
  }
  return values;
}

/// The median or the most common label in `data`. Without any, the middle of the range or the first label.
double typical_of(const Feature& feature, const std::optional<Table>& data) {
  if (!data) return feature.labels.empty() ? sweep_of(feature, 3)[1] : 0;
  constexpr std::size_t enough_rows = 10'000;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < data->rows(); row += 1 + data->rows() / enough_rows) rows.push_back(row);
  const Numbers elements = Group{{}, {feature}}.read(*data, rows);
  if (feature.labels.empty()) return spread_of(elements).median;
  Numbers counts(feature.width());
  for (std::size_t at = 0; at < elements.size(); ++at) counts[at % counts.size()] += elements[at];
  return static_cast<double>(std::ranges::max_element(counts) - counts.begin());
}

/// A model that is asked about one input at a time.
class Probe {
 public:
  Probe(const Model& model, const std::optional<Table>& data) : predictor_(model) {
    const Values results = model.outputs();
    const Values read = dependencies(results, Kind::input);
    is_dynamic = depends_on_time(results);
    std::vector<const Group*> taken;
    std::vector<const Group*> given;
    for (const Group& group : model.groups) {
      if (std::ranges::count(read, group.name, &Value::name) > 0) taken.push_back(&group);
    }
    for (const Prediction& prediction : model.predictions) given.push_back(&model.group(prediction.group));
    inputs = ports_of(taken);
    outputs = ports_of(given);

    typical.resize(predictor_.inputs().size());
    for (const Port& input : inputs) set(typical, input.feature, typical_of(input.feature, data));
    if (!data || is_dynamic || inputs.size() == 1) return;
    const std::size_t count = std::min<std::size_t>(data->rows(), 10);
    for (std::size_t n = 0; n < count; ++n) {
      Numbers& row = samples.emplace_back();
      for (const Group* group : taken)
        std::ranges::copy(group->read(*data, std::vector{(2 * n + 1) * data->rows() / (2 * count)}),
                          std::back_inserter(row));
    }
  }

  /// For each element of the output, its values as `input` takes each of `values` in `row`.
  std::vector<Numbers> sweep(Numbers row, const Feature& input, const Numbers& values,
                             std::size_t steps = settling_steps) {
    std::vector<Numbers> curves(predictor_.outputs().size());
    Numbers output(curves.size());
    for (const double value : values) {
      set(row, input, value);
      predictor_.reset();
      for (std::size_t step = 0; step < (is_dynamic ? steps : 1); ++step) predictor_.step(row, output);
      for (std::size_t n = 0; n < output.size(); ++n) curves[n].push_back(output[n]);
    }
    return curves;
  }

  bool is_dynamic;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  Numbers typical;
  std::vector<Numbers> samples;  // rows of the data

 private:
  /// Several groups may hold the same column.
  void set(Numbers& row, const Feature& input, double value) const {
    for (const auto& [feature, first] : inputs) {
      if (feature.name != input.name) continue;
      for (std::size_t n = 0; n < feature.width(); ++n)
        row[first + n] = feature.labels.empty() ? value : static_cast<double>(static_cast<double>(n) == value);
    }
  }

  Predictor predictor_;
};

/// The inputs that vary, from the one that moves `output` furthest to the one that moves it least.
std::vector<Feature> by_influence(Probe& probe, const Port& output) {
  std::multimap<double, Feature, std::greater<>> ranked;
  std::set<std::string> seen;
  // Among hundreds of inputs, a few steps of each must do.
  const std::size_t steps = std::clamp<std::size_t>(20'000 / (probe.inputs.size() + 1), 10, settling_steps);
  for (const auto& [input, first] : probe.inputs) {
    if ((input.width() == 1 && input.least == input.greatest) || !seen.insert(input.name).second) continue;
    const std::vector<Numbers> curves = probe.sweep(probe.typical, input, sweep_of(input, 7), steps);
    double influence = 0;
    for (std::size_t n = 0; n < output.feature.width(); ++n) influence += Extent(curves[output.first + n]).span();
    ranked.emplace(influence, input);
  }
  std::vector<Feature> inputs;
  for (const auto& [influence, input] : ranked) inputs.push_back(input);
  return inputs;
}

Chart response(Probe& probe, const Feature& input, const Port& output) {
  const std::vector<std::string>& labels = output.feature.labels;
  const Numbers values = sweep_of(input, 41);
  const Mark mark = input.labels.empty() ? Mark::line : Mark::dots;
  Chart chart{.x = {.title = input.name, .labels = input.labels},
              .y = {labels.empty() ? output.feature.name : "output for each " + output.feature.name},
              .height = 210};
  if (input.logarithmic) chart.x.log_beyond = 10;
  for (const Numbers& row : probe.samples) {
    if (labels.empty() && mark == Mark::line)
      chart.series.push_back({Mark::faint, values, probe.sweep(row, input, values)[output.first]});
  }
  const std::vector<Numbers> curves = probe.sweep(probe.typical, input, values);
  for (std::size_t n = 0; n < std::min(output.feature.width(), colours); ++n)
    chart.series.push_back({mark, values, curves[output.first + n], n, labels.empty() ? "" : labels[n]});
  return chart;
}

Html responses_of(Probe& probe, const Port& output, std::size_t most_inputs) {
  const std::vector<Feature> inputs = by_influence(probe, output);
  std::vector<Chart> charts;
  Extent shared;
  for (const Feature& input : first_of(inputs, most_inputs)) {
    for (const Series& series : charts.emplace_back(response(probe, input, output)).series) shared.cover(series.y);
  }
  for (Chart& chart : charts) chart.y.extent = shared;
  fill_rows(charts);
  return figure(std::move(charts), "Response of " + output.feature.name +
                                       (inputs.size() > 1 ? ", strongest first." : ".") +
                                       only_first(most_inputs, inputs.size(), "input") +
                                       only_first(colours, output.feature.width(), "label"));
}

/// With a single input there is nothing to rank, so all outputs share one figure.
Html responses_to(Probe& probe, const Feature& input, std::span<const Port> outputs) {
  std::vector<Chart> charts;
  std::size_t labels = 0;
  for (const Port& output : outputs) {
    charts.push_back(response(probe, input, output));
    labels = std::max(labels, output.feature.width());
  }
  fill_rows(charts);
  return figure(std::move(charts), "Response to " + input.name + "." + only_first(colours, labels, "label"));
}

}  // namespace

Html responses(const Model& model, const std::optional<Table>& data) {
  Probe probe(model, data);
  if (probe.inputs.empty()) return {};
  const auto shown = first_of(probe.outputs, std::max(most_charts / probe.inputs.size(), least_outputs));
  Html figures;
  if (probe.inputs.size() == 1) {
    figures = responses_to(probe, probe.inputs[0].feature, shown);
  } else {
    for (const Port& output : shown) figures += responses_of(probe, output, most_charts / shown.size());
  }
  if (figures.empty()) return {};

  std::string method = "Each input goes through the range of the training rows.";
  if (probe.inputs.size() > 1) {
    method += data ? " The others stay at their median or their most common label."
                   : " The others stay in the middle of their range, or at their first label.";
    if (!probe.samples.empty()) method += " Any thin lines start from single rows of the data instead.";
  }
  if (probe.is_dynamic)
    method += fmt::format(" The output is read after the inputs have been held for {} steps.", settling_steps);
  return paragraph(method + only_first(shown.size(), probe.outputs.size(), "output")) + figures;
}

}  // namespace weft::reporting
