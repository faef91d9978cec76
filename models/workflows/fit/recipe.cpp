#include "weft/models/workflows/fit/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

namespace weft {
namespace {

/// A ramp that rises from 0 to 1 across one bin of a column. Bins hold equal numbers of rows.
struct Ramp {
  Ramp(const std::vector<double>& sorted, std::size_t bin, std::size_t bins)
      : start(sorted[(sorted.size() - 1) * bin / bins]) {
    const double end = sorted[(sorted.size() - 1) * (bin + 1) / bins];
    slope = end > start ? 1 / (end - start) : 0;
    for (const double x : sorted)
      mean += std::clamp((x - start) * slope, 0.0, 1.0) / static_cast<double>(sorted.size());
  }

  double start;
  double slope;
  double mean = 0;
};

}  // namespace

ModelSpec spec_of_data(const Survey& survey, const FitOptions& options) {
  ModelSpec spec{.seed = options.seed, .data = options.file.spec(), .comments = {{"", "Chosen by `weft fit`."}}};
  spec.data.time = false;
  if (!survey.sequence.time.empty()) spec.data.time = survey.sequence.time;
  if (options.keeps_outliers) spec.data.outliers = DataSpec::Outliers::keep;
  if (survey.skewed.width() > 0) spec.data.scale = Entries<ScaleSpec>{{survey.skewed.name, Scale::Method::log}};
  for (const Group* group : {&survey.plain, &survey.skewed, &survey.labels, &survey.target}) {
    if (group->width() > 0) spec.columns.push_back({group->name, as_texts(group->columns())});
  }
  return spec;
}

std::string net_arguments(const Survey& survey) {
  std::vector<std::string> names;
  for (const Group* group : {&survey.plain, &survey.skewed, &survey.labels}) {
    if (group->width() > 0) names.push_back(group->name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

Recipe::Recipe(const Survey& survey, const FitOptions& options, double linear_decay)
    : survey_(survey), arguments_(net_arguments(survey)), spec_(spec_of_data(survey, options)) {
  spec_.combine = Combine::mean;
  spec_.data.missing = DataSpec::Missing::fill;
  spec_.data.folds = survey.folds;
  if (!options.group.empty()) spec_.data.related = {options.group};
  add_linear(linear_decay);
}

void Recipe::add_nonlinear_nets() {
  add_smooth("smooth", {{20, "tanh({})"}}, 80);
  add_smooth("deep", {{12, "silu({})"}, {8, "silu({})"}}, 60);
  add_rectified();
}

std::size_t Recipe::width_of_input(std::size_t bins) const {
  return survey_.numeric_inputs() * std::max<std::size_t>(1, bins) + survey_.labels.width();
}

Equations Recipe::ramps(std::size_t bins) const {
  Equations equations;
  std::vector<std::string> parts;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    std::array<std::vector<double>, 3> numbers;
    for (const std::vector<double>& column : survey_.sorted) {
      const auto [start, slope, mean] = Ramp(column, bin, bins);
      numbers[0].push_back(start);
      numbers[1].push_back(slope);
      numbers[2].push_back(mean);
    }
    equations.push_back(
        {parts.emplace_back(fmt::format("r{}", bin + 1)),
         fmt::format("min(max((x[:{}] - concat({})) * concat({}), 0), 1) - concat({})", survey_.numeric_inputs(),
                     fmt::join(numbers[0], ", "), fmt::join(numbers[1], ", "), fmt::join(numbers[2], ", "))});
  }
  if (survey_.labels.width() > 0) parts.push_back(fmt::format("x[{}:]", survey_.numeric_inputs()));
  equations.push_back({"ramps", fmt::format("2 * concat({})", fmt::join(parts, ", "))});
  return equations;
}

// Weights start with a variance of 1 / inputs, and the last layer's at a tenth of that.
void Recipe::add_net(const std::string& name, std::size_t bins, const std::vector<Layer>& layers) {
  Equations equations = bins == 0 ? Equations() : ramps(bins);
  if (bins > 0) spec_.comments[name] = "Each number becomes ramps between its quantiles.";
  std::string source = bins == 0 ? "x" : "ramps";
  std::size_t width = width_of_input(bins);
  const auto add_layer = [&](const std::string& equation, const Layer& layer, double size) {
    equations.push_back(
        {equation, fmt::format(fmt::runtime(layer.activation), fmt::format("dense({}, {})", source, layer.width))});
    spec_.init.push_back(
        {fmt::format("{}.{}.*.weight", name, equation), UniformSpec{size * std::sqrt(3 / static_cast<double>(width))}});
    source = equation;
    width = layer.width;
  };
  for (std::size_t n = 0; n < layers.size(); ++n) add_layer(fmt::format("h{}", n + 1), layers[n], 1);
  add_layer("y", {survey_.target.width(), "{}"}, 0.3);
  spec_.nets.push_back({name, equations});
  const std::string call = fmt::format("{}({})", name, arguments_);
  predictions_.push_back(survey_.classifies() ? "softmax(" + call + ")" : call);
}

void Recipe::add_stage(const std::string& name, bool by_least_squares, StageSpec stage) {
  stage.name = name;
  stage.loss = survey_.classifies() && !by_least_squares
                   ? fmt::format("cross_entropy({}({}), target)", name, arguments_)
                   : fmt::format("sse({}, target)", predictions_.back());
  spec_.stages.push_back(std::move(stage));
}

void Recipe::add_linear(double decay) {
  constexpr std::size_t few_weights = 300;
  add_net("straight", 0, {});
  const bool is_direct = !survey_.classifies() && survey_.inputs() * survey_.target.width() <= few_weights;
  add_stage("straight", is_direct,
            {.optimizer = is_direct ? StageSpec::Optimizer::lm : StageSpec::Optimizer::lbfgs,
             .decay = decay,
             .epochs = is_direct ? 5 : 100});
}

// Left out where Levenberg-Marquardt would take more than a few seconds.
void Recipe::add_smooth(const std::string& name, const std::vector<Layer>& layers, std::size_t iterations) {
  constexpr double most_work = 2e10;
  double weights = 0;
  auto width = static_cast<double>(width_of_input(0));
  for (const Layer& layer : layers)
    weights += (std::exchange(width, static_cast<double>(layer.width)) + 1) * static_cast<double>(layer.width);
  const auto outputs = static_cast<double>(survey_.target.width());
  weights += (width + 1) * outputs;
  const double equivalent_rows = static_cast<double>(survey_.rows) * outputs + 5 * weights;  // the solver's share too
  if (static_cast<double>(survey_.folds) * equivalent_rows * weights * weights > most_work) return;
  add_net(name, 0, layers);
  spec_.init.push_back({name + ".h*.bias", UniformSpec{0.87}});
  add_stage(name, true, {.optimizer = StageSpec::Optimizer::lm, .evidence = true, .epochs = iterations});
}

void Recipe::add_rectified() {
  constexpr std::size_t most_ramped = 64;
  const bool has_ramps = survey_.numeric_inputs() > 0 && survey_.numeric_inputs() <= most_ramped;
  add_net("rectified", has_ramps ? 8 : 0, {{64, "relu({})"}, {64, "relu({})"}});
  // More rows get more updates and need less decay, but a million still take seconds.
  const double growth = std::sqrt(std::clamp(static_cast<double>(survey_.rows) / 2000, 1.0, 500.0));
  add_stage("rectified", false,
            {.rate = 0.01,
             .beta2 = 0.99,
             .decay = 0.1 / growth,
             .schedule = Schedule::cosine,
             .epochs = 100,
             .batch = growth > 3 ? 128 : 64,
             .batches_per_epoch = std::lround(40 * growth)});
}

std::string Recipe::blend(const std::vector<double>& shares) const {
  std::vector<std::string> terms;
  for (std::size_t n = 0; n < shares.size(); ++n) {
    if (shares[n] > 0) terms.push_back(fmt::format("{} * {}", shares[n], predictions_[n]));
  }
  return fmt::format("{}", fmt::join(terms, " + "));
}

ModelSpec Recipe::spec(const std::vector<double>& shares) const {
  ModelSpec spec = spec_;
  spec.predict = {{"target", blend(shares)}};
  return spec;
}

}  // namespace weft
