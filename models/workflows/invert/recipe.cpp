#include "weft/models/workflows/invert/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "weft/models/spec/writing.hpp"
#include "weft/models/workflows/invert/holding_out.hpp"

namespace weft {
namespace {

constexpr const char* density_nets = R"~(
# Where the data has points: a mixture of Gaussians, and the surprise that one row in a hundred exceeds. A
# Gaussian that has few rows must also cover part of one in the middle of the range, so that it gives none away.
[net.density]
{columns}shares = "param(0, {count})"
pull = "0.25 / {designs} * exp(-{designs} * stop_gradient(softmax(shares)) / 5)"
y = "logsumexp(shares) - logsumexp(shares - ({terms})) + sum(pull * ({priors}))"

[net.usual]
y = "param(0)"

[net.remote]
excess = "density(x) - usual(x)"
y = "0.002 * relu(excess) + 0.3 * softplus(excess - 10)"
)~";

constexpr const char* density_stages = R"~(
[[stage]]
name = "density"
train = ["density"]
loss = "density({blurred})"
{settings}
[[stage]]
name = "usual"
train = ["usual"]
loss = "usual(design) + 100 * relu(density({blurred}) - usual(design))"
rate = {rate}
schedule = "cosine"
batch = 256
batches_per_epoch = 10
epochs = 100
)~";

constexpr const char* inverse_stage = R"~(
# Its targets are the responses of designs around the data's, so rare ones are met often enough to be learnt.
[[stage]]
name = "inverse"
train = ["inverse"]
loss = "miss(forward(min(1, max(-1, design + 0.4 * noise(width(design))))))"
monitor = "miss(response)"
clip = 1
)~";

std::string deep_net(const std::string& name, const char* input, std::size_t units, const std::string& outputs) {
  return fmt::format(
      "\n[net.{0}]\nh1 = \"silu(dense({1}, {2}))\"\nh2 = \"silu(dense(h1, {2}))\"\n"
      "h3 = \"silu(dense(h2, {2}))\"\ny = \"dense(h3, {3})\"\n",
      name, input, units, outputs);
}

/// The different values of a column that was swept in a few steps; else empty.
std::set<double> levels_of(const Feature& feature, const Table::Column& column) {
  constexpr std::size_t few = 12;
  std::set<double> levels;
  for (std::size_t row = 0; feature.labels.empty() && row < column.size() && levels.size() <= few; ++row)
    levels.insert(column.number(row));
  return levels.size() > 1 && levels.size() <= few ? levels : std::set<double>();
}

/// Such a column is blurred over the gaps between its steps.
double blur_of(const Feature& feature, const Table::Column& column) {
  const std::size_t levels = levels_of(feature, column).size();
  return levels > 1 ? 1.0 / static_cast<double>(levels - 1) : 0.07;
}

}  // namespace

struct InverseRecipe::Parts {
  std::string nets;
  std::string init;
  std::string stages;
};

InverseRecipe::InverseRecipe(const Table& table, InvertOptions options)
    : table_(table),
      options_(std::move(options)),
      design_(Group::fit("design", table, options_.designs, Rows::all(table, {}).rows, {})),
      response_(Group::fit("response", table, options_.responses, Rows::all(table, {}).rows, {})),
      units_(design_.width() + response_.width() > 64 ? 128 : 64) {
  for (const Feature& feature : response_.features) {
    if (design_.element_of(feature.name))
      throw Error(fmt::format("'{}' is both a design and a response", feature.name));
    if (!feature.labels.empty()) throw Error(fmt::format("the response '{}' must be numbers", feature.name));
  }
  for (const Group* group : {&design_, &response_}) {
    for (const Feature& feature : group->features) survey(feature);
  }
}

void InverseRecipe::survey(const Feature& feature) {
  const Table::Column& column = table_.column(feature.name);
  const auto is_its = [&](const auto& entry) { return &table_.column(entry.first) == &column; };
  const auto bounds = std::ranges::find_if(options_.bounds, is_its);
  if (!feature.labels.empty() || std::ranges::any_of(options_.values, is_its)) return;

  // No held-out row could show the error between so few values.
  constexpr std::size_t too_few_to_interpolate = 4;
  const std::set<double> levels = levels_of(feature, column);
  const bool is_free = design_.element_of(feature.name) && bounds == options_.bounds.end() &&
                       options_.stays_near_data && !options_.plant;
  if (is_free && !levels.empty() && levels.size() <= too_few_to_interpolate) {
    for (const double level : levels) options_.values[feature.name].push_back(fmt::format("{}", level));
    stepped_.push_back(feature.name);
    return;
  }

  const auto small = std::ranges::count_if(column.numbers(), [&](double x) { return x < feature.greatest / 10; });
  const bool spans_decades = feature.least > 0 && feature.greatest > 50 * feature.least &&
                             5 * small > 2 * static_cast<std::ptrdiff_t>(column.size());
  if (!spans_decades || (bounds != options_.bounds.end() && bounds->second.first < feature.least / 2)) return;
  logarithmic_.push_back(feature.name);
}

std::vector<std::string> InverseRecipe::notes() const {
  std::vector<std::string> notes;
  if (!stepped_.empty()) {
    notes.push_back(fmt::format("designs keep to the few values that the data has of '{}'; --bounds frees a column",
                                fmt::join(stepped_, "', '")));
  }
  if (!logarithmic_.empty())
    notes.push_back(fmt::format("read by the logarithm, for spanning decades: '{}'", fmt::join(logarithmic_, "', '")));
  return notes;
}

double InverseRecipe::tolerance_for(double margin) { return std::clamp(2 * margin, 0.03, 0.1); }

std::size_t InverseRecipe::weights_of(Family family) const {
  const std::size_t ends = design_.width() + response_.width() + 1;
  if (family == Family::waves) return 32 * ends;
  return family == Family::smooth ? 16 * (ends + 17) : units_ * (ends + 2 * units_);
}

std::vector<InverseRecipe::Family> InverseRecipe::families() const {
  constexpr double most_work = 1e10;  // of an iteration
  std::vector result{Family::deep};
  for (const Family family : {Family::waves, Family::smooth}) {
    const auto weights = static_cast<double>(weights_of(family));
    if ((static_cast<double>(table_.rows() * response_.width()) + 5 * weights) * weights * weights <= most_work)
      result.push_back(family);
  }
  return result;
}

std::size_t InverseRecipe::proposals() const {
  constexpr std::size_t usual = 4;
  constexpr std::size_t most = 12;
  std::size_t combinations = 1;
  for (const Feature& feature : design_.features) {
    const auto is_its = [&](const auto& entry) { return table_.column(entry.first).name() == feature.name; };
    const auto values = std::ranges::find_if(options_.values, is_its);
    combinations =
        std::min(most + 1, combinations * (values == options_.values.end() ? feature.width() : values->second.size()));
  }
  return combinations == 0 || combinations > most ? usual : (usual + combinations - 1) / combinations * combinations;
}

/// `steps` are for ample rows and 10,000 weights. Fewer rows need fewer, and more weights get fewer.
std::string InverseRecipe::adam(double steps, std::size_t weights, double rate) const {
  steps *= options_.effort * std::clamp(static_cast<double>(table_.rows()) / 4000, 0.4, 1.0);
  steps *= std::clamp(12'000 / static_cast<double>(weights), 0.1, 1.0);
  return fmt::format(
      "rate = {}\nbeta2 = 0.99\nschedule = \"cosine\"\nbatch = 64\nbatches_per_epoch = {}\nepochs = 100\n", rate,
      std::max(1.0, std::round(steps / 100)));
}

std::string InverseRecipe::head(std::size_t members) const {
  return fmt::format(
      "# Chosen by `weft invert`.\nseed = {}\nmembers = {}\n\n[data]\n{}missing = \"drop\"\nvalidation = {}\n"
      "related = {}\ntime = false\noutliers = \"keep\"\nscale = {{ design = [-1, 1] }}\n{}\n[columns]\ndesign = "
      "{}\nresponse = {}\n",
      options_.seed, members, toml_of(options_.file), rows_to_hold_out(table_.rows()), toml_of(design_.columns()),
      logarithmic_.empty() ? "" : "log = " + toml_of(logarithmic_) + "\n", toml_of(design_.columns()),
      toml_of(response_.columns()));
}

void InverseRecipe::add_forward(Parts& parts, const std::string& name, Family family, double effort) const {
  if (family == Family::loaded) {
    parts.nets += fmt::format("\n[net.{}]\nfrom = {}\ninput = \"design\"\noutput = \"response\"\n", name,
                              toml_of(options_.forward));
    return;
  }
  parts.stages +=
      fmt::format("\n[[stage]]\nname = \"{0}\"\ntrain = [\"{0}\"]\nloss = \"mse({0}(design), response)\"\n", name);
  if (family == Family::deep) {
    parts.nets += deep_net(name, "2 * x", units_, "width(response)");
    parts.stages += adam(130'000 * effort, weights_of(family), 0.005) + "patience = 100  # keeps the best weights\n";
    return;
  }
  parts.nets += fmt::format(
      "\n[net.{}]\n{}\ny = \"dense(h, width(response))\"\n", name,
      family == Family::waves ? "h = \"sin(dense(x, 32))\"" : "g = \"tanh(dense(x, 16))\"\nh = \"tanh(dense(g, 16))\"");
  parts.init += fmt::format("\"{}.{}\" = {{ uniform = {:.3g} }}\n", name, family == Family::waves ? "h" : "g",
                            3 / std::sqrt(static_cast<double>(design_.width())));
  parts.stages += fmt::format("optimizer = \"lm\"\nevidence = true\nepochs = {}\n",
                              std::round(std::max(30.0, 150 * std::sqrt(effort * options_.effort))));
}

void InverseRecipe::add_density(Parts& parts) const {
  const std::size_t designs = Rows::all(table_, {}).in_units(table_, {.related = design_.columns()}).unit_count();
  const std::size_t count = std::clamp<std::size_t>(designs / 10, 2, 16);
  std::string columns;
  std::vector<std::string> priors;
  std::vector<std::string> terms;
  std::vector<double> blurs;
  for (const Feature& feature : design_.features)
    blurs.insert(blurs.end(), feature.width(), blur_of(feature, table_.column(feature.name)));
  for (std::size_t n = 0; n < design_.width(); ++n) {
    columns += fmt::format(
        "centre{0} = \"param(0, {1})\"\nsharp{0} = \"param(1, {1})\"\n"
        "e{0} = \"0.5 * ((x[{0}] - centre{0}) * exp(sharp{0}))^2 - sharp{0}\"\n",
        n, count);
    priors.push_back(fmt::format("(centre{0} * exp(sharp{0}))^2", n));
    terms.push_back(fmt::format("e{}", n));
  }
  parts.nets +=
      fmt::format(density_nets, fmt::arg("columns", columns), fmt::arg("terms", fmt::join(terms, " + ")),
                  fmt::arg("count", count), fmt::arg("priors", fmt::join(priors, " + ")), fmt::arg("designs", designs));
  parts.init += "\"density.centre*\" = { uniform = 0.7 }\n";
  parts.stages += fmt::format(
      density_stages,
      fmt::arg("blurred", fmt::format("design + concat({:.2g}) * noise(width(design))", fmt::join(blurs, ", "))),
      fmt::arg("settings", "rate = 0.02\nschedule = \"cosine\"\nbatch = 64\nbatches_per_epoch = 40\nepochs = 100\n"),
      fmt::arg("rate", std::max(0.2, static_cast<double>(design_.width()) / 50)));
}

std::string InverseRecipe::rules() const {
  std::string text;
  for (const auto& [column, ends] : options_.bounds)
    text += fmt::format("bounds.{} = [{:#}, {:#}]\n", toml_of(column), ends.first, ends.second);
  for (const auto& [column, values] : options_.values)
    text += fmt::format("values.{} = {}\n", toml_of(column), toml_of(values));
  if (!options_.constraints.empty()) text += fmt::format("require = {}\n", toml_of(options_.constraints));
  if (!options_.cost.empty()) text += fmt::format("minimise = {}\n", toml_of(options_.cost));
  return text;
}

std::string InverseRecipe::trial(Family family) const {
  Parts parts;
  add_forward(parts, "forward", family, 0.25);
  return head(1) + parts.nets + "\n[init]\n" + parts.init + parts.stages;
}

std::string InverseRecipe::whole(Family family, bool is_draft, double margin) const {
  const double effort = is_draft ? 0.25 : 1;
  Parts parts;
  add_forward(parts, "forward", options_.forward.empty() ? family : Family::loaded, effort);
  std::string design = "\n[design.inverse]\ninput = \"design\"\noutput = \"response\"\nforward = \"forward\"\n";
  if (!is_draft) {
    add_forward(parts, "judge", family, effort);
    design += fmt::format("judge = \"judge\"\ntolerance = {}\nmargin = {}\n", tolerance_for(margin), margin);
    parts.nets += deep_net("direct", "x", units_, "width(design)");
    parts.stages +=
        "\n# For comparison only.\n[[stage]]\nname = \"direct\"\ntrain = [\"direct\"]\n"
        "loss = \"mse(direct(response), design)\"\n" +
        adam(40'000, weights_of(Family::deep), 0.003) + "patience = 100\n";
  }
  if (options_.stays_near_data) {
    add_density(parts);
    design += "penalty = \"remote\"\n";
  }
  parts.nets += deep_net("inverse", "x", units_, fmt::format("{} * width(design)", proposals()));
  parts.stages +=
      inverse_stage + adam(70'000 * effort, (weights_of(Family::deep) + proposals() * weights_of(family)) / 4, 0.003);
  return head(is_draft ? 1 : 2) + parts.nets + design + rules() + "\n[init]\n" + parts.init +
         "\n[predict]\ndesign = \"inverse(response)\"\n" + parts.stages;
}

}  // namespace weft
