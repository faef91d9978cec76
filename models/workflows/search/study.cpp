#include "weft/models/workflows/search/study.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>

#include <fmt/format.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/io/files.hpp"
#include "weft/models/spec/schema.hpp"

namespace weft {
namespace {

using Variant = std::vector<Setting>;  // an option of each dimension

std::vector<Variant> combinations(const Setting& study, const std::vector<std::string>& only) {
  std::vector<std::string> known;
  std::vector<Variant> result(1);
  for (const Setting& dimension : study.entries("vary")) {
    const auto is_wanted = [&](const Setting& option) {
      return std::ranges::any_of(only, [&](const std::string& pattern) { return matches(pattern, option.key); });
    };
    std::vector<Setting> options = dimension.entries();
    if (options.empty()) throw Error(fmt::format("'{}' has no options", dimension.key), dimension.key_place);
    for (const Setting& option : options) known.push_back(option.key);
    if (std::ranges::any_of(options, is_wanted)) std::erase_if(options, std::not_fn(is_wanted));
    if (result.size() * options.size() > limits::variants) {
      throw Error(fmt::format("a study can have at most {} variants", limits::variants), dimension.key_place);
    }
    std::vector<Variant> longer;
    for (const Variant& choices : result) {
      for (const Setting& option : options) longer.emplace_back(choices).push_back(option);
    }
    result = std::move(longer);
  }
  std::vector<std::string> patterns = only;
  if (const Setting* baseline = study.find("baseline")) patterns.push_back(baseline->text());
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(known, [&](const std::string& name) { return matches(pattern, name); })) continue;
    throw Error(fmt::format("the study has no option '{}'", pattern), study.place, suggest(pattern, known));
  }
  return result;
}

/// The model file that the last `model` key names, with the options laid over it in order.
ModelSpec spec_of_variant(const Setting& study, Variant choices, Setting seeds) {
  const Setting* model = study.find("model");
  for (const Setting& option : choices) model = option.find("model") != nullptr ? option.find("model") : model;
  if (model == nullptr) model = &study.at("model");
  Setting document = blame(model->place, [&] { return Setting::read(path_of({model->text(), model->place})); });
  seeds.key = "members";
  document.overlay({.children = {seeds}});
  for (Setting& option : choices) {
    std::erase_if(option.children, [](const Setting& entry) { return entry.key == "model"; });
    if (const Setting* constants = option.find("let")) {
      std::vector<std::string> known;
      for (const Setting& constant : document.entries("let")) known.push_back(constant.key);
      constants->allow(known);
    }
    document.overlay(option);
  }
  return model_spec_of(document);
}

std::optional<std::size_t> epochs_to_target(const ModelFile& file, std::size_t member) {
  std::size_t epochs = 0;
  for (std::size_t n = 0; n < file.steps().size(); ++n) {
    if (!file.steps()[n].stage.stop.target) continue;
    const Outcome& outcome = file.learner().model().history[n].members[member];
    if (outcome.met_target_at) return epochs + *outcome.met_target_at;
    epochs += outcome.epochs;
  }
  return std::nullopt;
}

VariantResult run_variant(ModelFile file, const ExecutorOptions& executor) {
  VariantResult result;
  const auto start = std::chrono::steady_clock::now();
  const Learner& learner = file.learner();
  const Model& model = learner.model();
  result.trials.resize(model.graph.options().members, {.diverged = true});
  result.has_target =
      std::ranges::any_of(file.steps(), [](const auto& step) { return step.stage.stop.target.has_value(); });
  std::vector<std::size_t> sound;
  try {
    file.train({executor});
    sound = model.sound_members();
  } catch (const Divergence&) {  // NOLINT(bugprone-empty-catch): every trial is marked already
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (model.inversion)
    result.plant_calls = static_cast<double>(model.inversion->plant_calls) / static_cast<double>(result.trials.size());

  for (const std::size_t member : sound) {
    Trial& trial = result.trials[member] = {.epochs = epochs_to_target(file, member)};
    for (const History& stage : model.history) trial.stage_scores.push_back(stage.members[member].score);
    for (const History& stage : model.history) trial.curves.push_back(stage.members[member].curve);
    if (model.predictions.empty()) continue;
    const Model one = model.with_members(std::array{member});
    trial.scores = learner.has_validation() ? learner.validation_scores(one) : learner.training_scores(one);
  }
  return result;
}

/// The baseline of a variant differs from it only in the dimension that has the option `baseline`.
void add_savings(std::vector<VariantResult>& variants, const std::string& baseline) {
  for (const VariantResult& base : variants) {
    const auto dimension = static_cast<std::size_t>(std::ranges::find(base.options, baseline) - base.options.begin());
    if (dimension == base.options.size()) continue;
    for (VariantResult& variant : variants) {
      std::vector<std::string> options = variant.options;
      options[dimension] = baseline;
      if (options != base.options || &variant == &base) continue;
      for (std::size_t seed = 0; seed < std::min(variant.trials.size(), base.trials.size()); ++seed) {
        const std::optional<std::size_t> own = variant.trials[seed].epochs;
        const std::size_t parent = base.trials[seed].epochs.value_or(0);
        if (own && parent > 0)
          variant.trials[seed].saving = 1 - static_cast<double>(*own) / static_cast<double>(parent);
      }
    }
  }
}

}  // namespace

std::size_t VariantResult::count_met() const {
  return static_cast<std::size_t>(std::ranges::count_if(trials, [](const Trial& t) { return t.epochs.has_value(); }));
}

StudyResult run_study(const std::filesystem::path& path, const StudyOptions& options) {
  const Setting study = Setting::read(path);
  study.allow({"model", "seeds", "baseline", "vary"});
  const Setting seeds = options.seeds
                            ? Setting{.type = Setting::Type::number, .scalar = static_cast<double>(*options.seeds)}
                            : study.at("seeds");
  StudyResult result;
  for (const Setting& dimension : study.entries("vary")) result.dimensions.push_back(dimension.key);

  // Every variant is built before any is trained, so that a mistake shows at once.
  const std::vector<Variant> variants = combinations(study, options.only);
  const auto build = [&](std::size_t n) {
    return ModelFile(spec_of_variant(study, variants[n], seeds), options.overrides);
  };
  std::mutex mutex;
  std::set<std::filesystem::path> sources{path};
  parallel_for(variants.size(), options.jobs.threads, [&](std::size_t n) {
    const ModelFile file = build(n);
    const std::lock_guard lock(mutex);
    sources.insert(file.sources().begin(), file.sources().end());
  });

  const std::string settings = fmt::format("{} {} {} {}", options.seeds.value_or(0), fmt::join(options.only, ","),
                                           int(options.backend), options.overrides.identity());
  const auto work = [&](const Jobs::Numbers& key, std::size_t threads) {
    VariantResult variant = run_variant(build(static_cast<std::size_t>(key[0])), {options.backend, threads});
    Archive state;
    state(variant);
    return std::move(state).numbers();
  };
  Jobs jobs(options.jobs, "# weft study " + fingerprint_of(settings, sources), variants.size(), work,
            options.overrides.simulators);
  if (jobs.serve()) return result;

  std::vector<Jobs::Numbers> keys;
  while (keys.size() < variants.size()) keys.push_back({static_cast<double>(keys.size())});
  for (Jobs::Numbers& numbers : jobs.run(keys)) {
    const Variant& choices = variants[result.variants.size()];
    VariantResult& variant = result.variants.emplace_back();
    Archive(std::move(numbers))(variant);
    for (const Setting& option : choices) variant.options.push_back(option.key);
  }
  result.reused = jobs.reused();
  if (result.reused > 0)
    result.notes.push_back(fmt::format("{} variants were taken from {}", result.reused, options.jobs.results.string()));
  if (const Setting* baseline = study.find("baseline")) add_savings(result.variants, baseline->text());
  return result;
}

}  // namespace weft
