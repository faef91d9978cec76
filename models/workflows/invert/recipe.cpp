#include "weft/models/workflows/invert/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "weft/models/workflows/invert/holding_out.hpp"

namespace weft {
namespace {

Equations deep_net(const char* input, std::size_t units, const std::string& outputs) {
  const auto layer = [&](const char* source) { return fmt::format("silu(dense({}, {}))", source, units); };
  return {{"h1", layer(input)}, {"h2", layer("h1")}, {"h3", layer("h2")}, {"y", fmt::format("dense(h3, {})", outputs)}};
}

/// A stage that is named for the one net that it trains.
StageSpec stage_for(const std::string& net, const std::string& loss) {
  return {.name = net, .loss = loss, .train = as_texts({net})};
}

StageSpec annealed(StageSpec stage, double rate, int batch, double batches_per_epoch) {
  stage.rate = rate;
  stage.schedule = Schedule::cosine;
  stage.epochs = 100;
  stage.batch = batch;
  stage.batches_per_epoch = batches_per_epoch;
  return stage;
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
    notes.push_back(fmt::format("designs keep to the few values that the data has of '{}'; `bounds` frees a column",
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
StageSpec InverseRecipe::adam_stage(const std::string& net, const std::string& loss, double steps, std::size_t weights,
                                    double rate) const {
  steps *= options_.effort * std::clamp(static_cast<double>(table_.rows()) / 4000, 0.4, 1.0);
  steps *= std::clamp(12'000 / static_cast<double>(weights), 0.1, 1.0);
  StageSpec stage = annealed(stage_for(net, loss), rate, 64, std::max(1.0, std::round(steps / 100)));
  stage.beta2 = 0.99;
  return stage;
}

ModelSpec InverseRecipe::without_nets(std::size_t members) const {
  ModelSpec spec{.seed = options_.seed,
                 .members = members,
                 .data = options_.file.spec(),
                 .columns = {{"design", as_texts(design_.columns())}, {"response", as_texts(response_.columns())}},
                 .comments = {{"", "Chosen by `weft invert`."}}};
  spec.data.scale = Entries<ScaleSpec>{{"design", ExpressionSpecs{-1, 1}}};
  spec.data.log = as_texts(logarithmic_);
  spec.data.time = false;
  spec.data.validation = static_cast<double>(rows_to_hold_out(table_.rows()));
  spec.data.related = as_texts(design_.columns());
  spec.data.outliers = DataSpec::Outliers::keep;
  spec.data.missing = DataSpec::Missing::drop;
  return spec;
}

void InverseRecipe::add_forward(ModelSpec& spec, const std::string& name, Family family, double effort) const {
  const std::string loss = fmt::format("mse({}(design), response)", name);
  if (family == Family::loaded) {
    spec.nets.push_back({name, LoadedNetSpec{options_.forward, "design", "response"}});
  } else if (family == Family::deep) {
    spec.nets.push_back({name, deep_net("2 * x", units_, "width(response)")});
    spec.stages.push_back(adam_stage(name, loss, 130'000 * effort, weights_of(family), 0.005));
    spec.stages.back().patience = 100;  // which keeps the best weights
  } else {
    Equations net = family == Family::waves ? Equations{{"h", "sin(dense(x, 32))"}}
                                            : Equations{{"g", "tanh(dense(x, 16))"}, {"h", "tanh(dense(g, 16))"}};
    net.push_back({"y", "dense(h, width(response))"});
    spec.nets.push_back({name, net});
    spec.init.push_back(
        {name + "." + net[0].name.text, UniformSpec{3 / std::sqrt(static_cast<double>(design_.width()))}});
    const double iterations = std::round(std::max(30.0, 150 * std::sqrt(effort * options_.effort)));
    StageSpec& stage = spec.stages.emplace_back(stage_for(name, loss));
    stage.optimizer = StageSpec::Optimizer::lm;
    stage.evidence = true;
    stage.epochs = iterations;
  }
}

void InverseRecipe::add_density(ModelSpec& spec) const {
  const std::size_t designs = Rows::all(table_, {}).in_units(table_, {.related = design_.columns()}).unit_count();
  spec.let = {{"designs", designs}, {"gaussians", std::clamp<std::size_t>(designs / 10, 2, 16)}};
  Equations density;
  std::vector<std::string> priors;
  std::vector<std::string> terms;
  for (std::size_t n = 0; n < design_.width(); ++n) {
    density.push_back({fmt::format("centre{}", n), "param(0, gaussians)"});
    density.push_back({fmt::format("sharp{}", n), "param(1, gaussians)"});
    density.push_back({terms.emplace_back(fmt::format("e{}", n)),
                       fmt::format("0.5 * ((x[{0}] - centre{0}) * exp(sharp{0}))^2 - sharp{0}", n)});
    priors.push_back(fmt::format("(centre{0} * exp(sharp{0}))^2", n));
  }
  density.push_back({"shares", "param(0, gaussians)"});
  density.push_back({"pull", "0.25 / designs * exp(-designs * stop_gradient(softmax(shares)) / 5)"});
  density.push_back({"y", fmt::format("logsumexp(shares) - logsumexp(shares - ({})) + sum(pull * ({}))",
                                      fmt::join(terms, " + "), fmt::join(priors, " + "))});
  spec.comments["density"] =
      "Where the data has points: a mixture of Gaussians, and the surprise that one row in a hundred exceeds. A\n"
      "Gaussian that has few rows must also cover part of one in the middle of the range, so that it gives none away.";
  spec.nets.push_back({"density", density});
  spec.nets.push_back({"usual", Equations{{"y", "param(0)"}}});
  spec.nets.push_back({"remote", Equations{{"excess", "density(x) - usual(x)"},
                                           {"y", "0.002 * relu(excess) + 0.3 * softplus(excess - 10)"}}});
  spec.init.push_back({"density.centre*", UniformSpec{0.7}});

  std::vector<double> blurs;
  for (const Feature& feature : design_.features)
    blurs.insert(blurs.end(), feature.width(), blur_of(feature, table_.column(feature.name)));
  const std::string surprise =
      fmt::format("density(design + concat({}) * noise(width(design)))", fmt::join(blurs, ", "));
  spec.stages.push_back(annealed(stage_for("density", surprise), 0.02, 64, 40));
  spec.stages.push_back(
      annealed(stage_for("usual", fmt::format("usual(design) + 100 * relu({} - usual(design))", surprise)),
               std::max(0.2, static_cast<double>(design_.width()) / 50), 256, 10));
}

DesignSpec InverseRecipe::rules() const {
  DesignSpec design{.input = "design", .output = "response", .forward = "forward"};
  for (const auto& [column, ends] : options_.bounds) design.bounds.push_back({column, {ends.first, ends.second}});
  for (const auto& [column, values] : options_.values) {
    design.values.push_back({column});
    for (const std::string& value : values) design.values.back().value.push_back(given_for(column, value));
  }
  for (const std::string& constraint : options_.constraints) design.require.push_back(given_for("require", constraint));
  if (!options_.cost.empty()) design.minimise = given_for("minimise", options_.cost);
  return design;
}

ModelSpec InverseRecipe::trial(Family family) const {
  ModelSpec spec = without_nets(1);
  add_forward(spec, "forward", family, 0.25);
  return spec;
}

ModelSpec InverseRecipe::whole(Family family, bool is_draft, double margin) const {
  const double effort = is_draft ? 0.25 : 1;
  ModelSpec spec = without_nets(is_draft ? 1 : 2);
  DesignSpec design = rules();
  add_forward(spec, "forward", options_.forward.empty() ? family : Family::loaded, effort);
  if (!is_draft) {
    add_forward(spec, "judge", family, effort);
    design.judge = "judge";
    design.tolerance = tolerance_for(margin);
    design.margin = margin;
    spec.comments["stage direct"] = "For comparison only.";
    spec.nets.push_back({"direct", deep_net("x", units_, "width(design)")});
    spec.stages.push_back(
        adam_stage("direct", "mse(direct(response), design)", 40'000, weights_of(Family::deep), 0.003));
    spec.stages.back().patience = 100;
  }
  if (options_.stays_near_data) {
    add_density(spec);
    design.penalty = "remote";
  }

  spec.nets.push_back({"inverse", deep_net("x", units_, fmt::format("{} * width(design)", proposals()))});
  spec.designs = {{"inverse", design}};
  spec.predict = {{"design", "inverse(response)"}};
  spec.comments["stage inverse"] =
      "Its targets are the responses of designs around the data's, so rare ones are met often enough to be learnt.";
  StageSpec& stage = spec.stages.emplace_back(
      adam_stage("inverse", "miss(forward(min(1, max(-1, design + 0.4 * noise(width(design))))))", 70'000 * effort,
                 (weights_of(Family::deep) + proposals() * weights_of(family)) / 4, 0.003));
  stage.monitor = "miss(response)";
  stage.clip = 1;
  return spec;
}

}  // namespace weft
