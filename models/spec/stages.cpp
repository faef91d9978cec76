#include "weft/models/spec/stages.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "weft/models/spec/schema.hpp"

namespace weft {
namespace {

using Optimizer = StageSpec::Optimizer;

void refuse_settings_of_other_optimizers(StageSpec spec) {
  using Words = std::vector<std::string>;
  static const std::vector<std::pair<Words, Words>> keys_by_owners{
      {{"adam"}, {"beta1", "beta2", "epsilon"}},
      {{"sgd"}, {"momentum"}},
      {{"lm"}, {"evidence", "prior"}},
      {{"adam", "sgd"}, {"rate", "schedule", "clip", "batch", "batches_per_epoch", "window"}}};
  const std::string chosen = word_for(spec.optimizer.value_or(Optimizer::adam));
  Words given;
  visit_fields(spec, [&](const std::string& key, const auto& field) {
    if constexpr (requires { field.has_value(); }) given.resize(given.size() + (field ? 1 : 0), key);
  });
  for (const auto& [owners, keys] : keys_by_owners) {
    const auto key = std::ranges::find_first_of(keys, given);
    if (key == keys.end() || std::ranges::count(owners, chosen) != 0) continue;
    throw Error(fmt::format("'{}' is not a setting of \"{}\"", *key, chosen), spec.origin.of(*key),
                fmt::format("it needs optimizer = \"{}\"", fmt::join(owners, "\" or \"")));
  }
}

class StageBuilder {
 public:
  StageBuilder(const StageSpec& spec, Names& names) : spec_(spec), names_(names) {}

  Stage build() && {
    stage_.name = spec_.name.value_or("").text;
    stage_.train = strings_of(spec_.train.value_or(std::vector<Text>()));
    stage_.freeze = strings_of(spec_.freeze);
    stage_.optimizer = optimizer();
    stage_.schedule = spec_.schedule.value_or(stage_.schedule);
    stage_.clip = number(spec_.clip);
    stage_.keep_optimizer = spec_.keep_optimizer.value_or(false);
    set_pace();
    set_stop_rule(stage_.stop);
    return std::move(stage_);
  }

 private:
  std::optional<double> number(const std::optional<ExpressionSpec>& expression) {
    return expression ? std::optional(names_.number(*expression)) : std::nullopt;
  }

  void set_count(std::size_t& target, const std::optional<ExpressionSpec>& expression, std::size_t least) {
    if (expression) target = names_.count(*expression, least);
  }

  std::optional<std::size_t> count_or_all(const std::optional<ExpressionSpec>& expression, std::size_t least) {
    if (!expression) return std::nullopt;
    return expression->text == "all" ? all : names_.count(*expression, least);
  }

  /// A list has a number for each member.
  void set(double& target, const std::string& key, const std::optional<OneOrMany>& setting) {
    if (!setting) return;
    if (const auto* one = std::get_if<ExpressionSpec>(&*setting)) {
      target = names_.number(*one);
      return;
    }
    const std::vector<double>& values = stage_.by_member[key] = names_.numbers(std::get<ExpressionSpecs>(*setting));
    // The largest stands for the list where the optimiser checks its range, or asks whether it is used at all.
    if (!values.empty()) target = std::ranges::max(values);
  }

  Method optimizer() {
    double decay = 0;
    set(decay, "decay", spec_.decay);
    if (spec_.optimizer == Optimizer::lbfgs) return Lbfgs{decay};
    if (spec_.optimizer == Optimizer::lm)
      return LevenbergMarquardt{decay, spec_.evidence.value_or(false), number(spec_.prior)};
    if (spec_.optimizer == Optimizer::sgd) {
      Sgd sgd{.decay = decay};
      set(sgd.rate, "rate", spec_.rate);
      set(sgd.momentum, "momentum", spec_.momentum);
      return sgd;
    }
    Adam adam{.decay = decay};
    set(adam.rate, "rate", spec_.rate);
    set(adam.beta1, "beta1", spec_.beta1);
    set(adam.beta2, "beta2", spec_.beta2);
    set(adam.epsilon, "epsilon", spec_.epsilon);
    return adam;
  }

  void set_pace() {
    set_count(stage_.epochs, spec_.epochs, 0);
    set_count(stage_.batches_per_epoch, spec_.batches_per_epoch, 1);
    set_count(stage_.segment, spec_.segment, 1);
    set_count(stage_.burn_in, spec_.burn_in, 0);
    set_count(stage_.window, spec_.window, 1);
    stage_.batch = count_or_all(spec_.batch, 1);
    stage_.warmup = count_or_all(spec_.warmup, 0);
    stage_.own_starts = spec_.own_starts.value_or(false);
    const auto shuffle = spec_.shuffle.value_or(true);
    const bool* shuffles = std::get_if<bool>(&shuffle);
    stage_.shuffle = shuffles == nullptr ? Shuffle::steps : (*shuffles ? Shuffle::records : Shuffle::none);
  }

  void set_stop_rule(StopRule& rule) {
    if (spec_.monitor) rule.monitor = names_.value(*spec_.monitor);
    if (spec_.target && spec_.bits) throw Error("give 'target' or 'bits', not both", spec_.origin.of("bits"));
    rule.target = spec_.bits ? mse_of_bits(names_.number(*spec_.bits)) : number(spec_.target);
    rule.at_target = spec_.stop_at_target.value_or(true);
    rule.steep = spec_.until == StageSpec::Until::steep;
    set_count(rule.patience, spec_.patience, 1);
    set_count(rule.every, spec_.check_every, 1);
  }

  const StageSpec& spec_;
  Names& names_;
  Stage stage_;
};

}  // namespace

Stage build_stage(const StageSpec& spec, Names& names) {
  refuse_settings_of_other_optimizers(spec);
  return StageBuilder(spec, names).build();
}

}  // namespace weft
