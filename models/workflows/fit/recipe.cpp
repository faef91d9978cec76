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

std::string model_file_head(const Survey& survey, const FitOptions& options, const std::string& top,
                            const std::string& data) {
  std::string head = fmt::format("# Chosen by `weft fit`.\nseed = {}\n{}\n[data]\n{}{}", options.seed, top,
                                 toml_of(options.file), data);
  head += "time = " + (survey.sequence.time.empty() ? "false" : toml_of(survey.sequence.time)) + "\n";
  if (options.keeps_outliers) head += "outliers = \"keep\"\n";
  if (survey.skewed.width() > 0) head += "scale = { skewed = \"log\" }\n";
  head += "\n[columns]\n";
  for (const Group* group : {&survey.plain, &survey.skewed, &survey.labels, &survey.target}) {
    if (group->width() > 0) head += fmt::format("{} = {}\n", group->name, toml_of(group->columns()));
  }
  return head;
}

std::string net_arguments(const Survey& survey) {
  std::vector<std::string> names;
  for (const Group* group : {&survey.plain, &survey.skewed, &survey.labels}) {
    if (group->width() > 0) names.push_back(group->name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

Recipe::Recipe(const Survey& survey, const FitOptions& options, double linear_decay)
    : survey_(survey), arguments_(net_arguments(survey)) {
  const std::string related = options.group.empty() ? "" : "related = " + toml_of(options.group) + "\n";
  head_ = model_file_head(survey, options, "combine = \"mean\"\n",
                          fmt::format("missing = \"fill\"\nfolds = {}\n{}", survey.folds, related));
  add_linear(linear_decay);
}

void Recipe::add_nonlinear_nets() {
  add_smooth("smooth", 0, {{20, "tanh({})"}}, 80);
  add_smooth("deep", 0, {{12, "silu({})"}, {8, "silu({})"}}, 60);
  add_rectified();
}

std::size_t Recipe::width_of_input(std::size_t bins) const {
  return survey_.numeric_inputs() * std::max<std::size_t>(1, bins) + survey_.labels.width();
}

std::string Recipe::ramps(std::size_t bins) const {
  std::string equations = "# Each number becomes ramps between its quantiles.\n";
  std::vector<std::string> parts;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    std::array<std::vector<double>, 3> numbers;
    for (const std::vector<double>& column : survey_.sorted) {
      const auto [start, slope, mean] = Ramp(column, bin, bins);
      numbers[0].push_back(start);
      numbers[1].push_back(slope);
      numbers[2].push_back(mean);
    }
    equations += fmt::format("{} = \"min(max((x[:{}] - concat({:.5g})) * concat({:.5g}), 0), 1) - concat({:.2g})\"\n",
                             parts.emplace_back(fmt::format("r{}", bin + 1)), survey_.numeric_inputs(),
                             fmt::join(numbers[0], ", "), fmt::join(numbers[1], ", "), fmt::join(numbers[2], ", "));
  }
  if (survey_.labels.width() > 0) parts.push_back(fmt::format("x[{}:]", survey_.numeric_inputs()));
  return equations + fmt::format("ramps = \"2 * concat({})\"\n", fmt::join(parts, ", "));
}

// Weights start with a variance of 1 / inputs, and the last layer's at a tenth of that.
void Recipe::add_net(const std::string& name, std::size_t bins, const std::vector<Layer>& layers) {
  nets_ += fmt::format("\n[net.{}]\n{}", name, bins == 0 ? "" : ramps(bins));
  std::string source = bins == 0 ? "x" : "ramps";
  std::size_t width = width_of_input(bins);
  const auto add_layer = [&](const std::string& equation, const Layer& layer, double size) {
    nets_ +=
        fmt::format("{} = \"{}\"\n", equation,
                    fmt::format(fmt::runtime(layer.activation), fmt::format("dense({}, {})", source, layer.width)));
    init_ += fmt::format("\"{}.{}.*.weight\" = {{ uniform = {:.3g} }}\n", name, equation,
                         size * std::sqrt(3 / static_cast<double>(width)));
    source = equation;
    width = layer.width;
  };
  for (std::size_t n = 0; n < layers.size(); ++n) add_layer(fmt::format("h{}", n + 1), layers[n], 1);
  add_layer("y", {survey_.target.width(), "{}"}, 0.3);
  const std::string call = fmt::format("{}({})", name, arguments_);
  predictions_.push_back(survey_.classifies() ? "softmax(" + call + ")" : call);
}

void Recipe::add_stage(const std::string& name, bool by_least_squares, const std::string& settings) {
  const std::string loss = survey_.classifies() && !by_least_squares
                               ? fmt::format("cross_entropy({}({}), target)", name, arguments_)
                               : fmt::format("sse({}, target)", predictions_.back());
  stages_ += fmt::format("\n[[stage]]\nname = \"{}\"\nloss = \"{}\"\n{}", name, loss, settings);
}

void Recipe::add_linear(double decay) {
  constexpr std::size_t few_weights = 300;
  add_net("straight", 0, {});
  const bool is_direct = !survey_.classifies() && survey_.inputs() * survey_.target.width() <= few_weights;
  add_stage("straight", is_direct,
            fmt::format("optimizer = \"{}\"\ndecay = {:.3g}\nepochs = {}\n", is_direct ? "lm" : "lbfgs", decay,
                        is_direct ? 5 : 100));
}

// Left out where Levenberg-Marquardt would take more than a few seconds.
void Recipe::add_smooth(const std::string& name, std::size_t bins, const std::vector<Layer>& layers,
                        std::size_t iterations) {
  constexpr double most_work = 2e10;
  double weights = 0;
  auto width = static_cast<double>(width_of_input(bins));
  for (const Layer& layer : layers)
    weights += (std::exchange(width, static_cast<double>(layer.width)) + 1) * static_cast<double>(layer.width);
  const auto outputs = static_cast<double>(survey_.target.width());
  weights += (width + 1) * outputs;
  const double equivalent_rows = static_cast<double>(survey_.rows) * outputs + 5 * weights;  // the solver's share too
  if (static_cast<double>(survey_.folds) * equivalent_rows * weights * weights > most_work) return;
  add_net(name, bins, layers);
  init_ += fmt::format("\"{}.h*.bias\" = {{ uniform = 0.87 }}\n", name);
  add_stage(name, true, fmt::format("optimizer = \"lm\"\nevidence = true\nepochs = {}\n", iterations));
}

void Recipe::add_rectified() {
  constexpr std::size_t most_ramped = 64;
  const bool has_ramps = survey_.numeric_inputs() > 0 && survey_.numeric_inputs() <= most_ramped;
  add_net("rectified", has_ramps ? 8 : 0, {{64, "relu({})"}, {64, "relu({})"}});
  // More rows get more updates and need less decay, but a million still take seconds.
  const double growth = std::sqrt(std::clamp(static_cast<double>(survey_.rows) / 2000, 1.0, 500.0));
  add_stage("rectified", false,
            fmt::format("rate = 0.01\nbeta2 = 0.99\ndecay = {:.2g}\nschedule = \"cosine\"\nbatch = "
                        "{}\nbatches_per_epoch = {}\nepochs = 100\n",
                        0.1 / growth, growth > 3 ? 128 : 64, std::lround(40 * growth)));
}

std::string Recipe::blend(const std::vector<double>& shares) const {
  std::vector<std::string> terms;
  for (std::size_t n = 0; n < shares.size(); ++n) {
    if (shares[n] > 0) terms.push_back(fmt::format("{} * {}", shares[n], predictions_[n]));
  }
  return fmt::format("{}", fmt::join(terms, " + "));
}

std::string Recipe::text(const std::vector<double>& shares) const {
  const std::string predict = shares.empty() ? "" : fmt::format("\n[predict]\ntarget = \"{}\"\n", blend(shares));
  return head_ + nets_ + "\n[init]\n" + init_ + predict + stages_;
}

}  // namespace weft
