#pragma once

// The keys and the words of a model file. Its reader and its writer both walk these lists, so they cannot disagree.

#include "weft/models/data/readers/read.hpp"
#include "weft/models/spec/setting.hpp"
#include "weft/models/spec/spec.hpp"

namespace weft {

/// From a model file that has been parsed.
ModelSpec model_spec_of(const Setting& document);

template <class Enum>
using Choices = std::vector<std::pair<std::string, Enum>>;

inline Choices<Precision> choices_of(Precision /*tag*/) {
  return {{"float32", Precision::float32}, {"float64", Precision::float64}};
}
inline Choices<Combine> choices_of(Combine /*tag*/) {
  return {{"mean", Combine::mean}, {"best", Combine::best}, {"trimmed", Combine::trimmed}};
}
inline Choices<Scale::Method> choices_of(Scale::Method /*tag*/) {
  using enum Scale::Method;
  return {{"standard", standard}, {"none", none}, {"categories", categories}, {"log", log}};
}
inline Choices<DataSpec::Missing> choices_of(DataSpec::Missing /*tag*/) {
  using enum DataSpec::Missing;
  return {{"refuse", refuse}, {"fill", fill}, {"drop", drop}};
}
inline Choices<DataSpec::Outliers> choices_of(DataSpec::Outliers /*tag*/) {
  return {{"keep", DataSpec::Outliers::keep}, {"remove", DataSpec::Outliers::remove}};
}
inline Choices<StageSpec::Optimizer> choices_of(StageSpec::Optimizer /*tag*/) {
  using enum StageSpec::Optimizer;
  return {{"adam", adam}, {"sgd", sgd}, {"lm", lm}, {"lbfgs", lbfgs}};
}
inline Choices<Schedule> choices_of(Schedule /*tag*/) {
  return {{"constant", Schedule::constant}, {"cosine", Schedule::cosine}, {"linear", Schedule::linear}};
}
inline Choices<StageSpec::Shuffled> choices_of(StageSpec::Shuffled /*tag*/) {
  return {{"steps", StageSpec::Shuffled::steps}};
}
inline Choices<StageSpec::Until> choices_of(StageSpec::Until /*tag*/) { return {{"steep", StageSpec::Until::steep}}; }

template <class Enum>
std::string word_for(Enum value) {
  std::string words;
  for (const auto& [word, own] : choices_of(value)) {
    if (own == value) return word;
    words += (words.empty() ? "" : ", ") + word;
  }
  throw Error("a spec's choice must be one of " + words, {}, "leave out a default, and give a range by its two ends");
}

void visit_fields(DataSpec& spec, auto&& visit) {
  visit("file", spec.file);
  for (const std::string& key : TableFormat::keys()) visit(key, spec.format[key]);
  visit("scale", spec.scale);
  visit("log", spec.log);
  visit("sequence", spec.sequence);
  visit("time", spec.time);
  visit("weights", spec.weights);
  visit("validation", spec.validation);
  visit("folds", spec.folds);
  visit("related", spec.related);
  visit("outliers", spec.outliers);
  visit("missing", spec.missing);
  visit("plant", spec.plant);
  visit("rows", spec.rows);
  visit("range", spec.range);
}

void visit_fields(LoadedNetSpec& spec, auto&& visit) {
  visit("from", spec.from);
  visit("input", spec.input);
  visit("output", spec.output);
}

void visit_fields(PlantSpec& spec, auto&& visit) {
  visit("builtin", spec.builtin);
  visit("input", spec.input);
  visit("output", spec.output);
}

void visit_fields(DiscreteSpec& spec, auto&& visit) {
  visit("column", spec.column);
  visit("values", spec.values);
  visit("judge", spec.judge);
}

void visit_fields(DesignSpec& spec, auto&& visit) {
  visit("input", spec.input);
  visit("output", spec.output);
  visit("forward", spec.forward);
  visit("judge", spec.judge);
  visit("penalty", spec.penalty);
  visit("tolerance", spec.tolerance);
  visit("margin", spec.margin);
  visit("bounds", spec.bounds);
  visit("values", spec.values);
  visit("require", spec.require);
  visit("minimise", spec.minimise);
}

void visit_fields(UniformSpec& spec, auto&& visit) { visit("uniform", spec.uniform); }

void visit_fields(StageSpec& spec, auto&& visit) {
  visit("name", spec.name);
  visit("loss", spec.loss);
  visit("train", spec.train);
  visit("freeze", spec.freeze);
  visit("from", spec.from);
  visit("borrow", spec.borrow);
  visit("optimizer", spec.optimizer);
  visit("rate", spec.rate);
  visit("momentum", spec.momentum);
  visit("beta1", spec.beta1);
  visit("beta2", spec.beta2);
  visit("epsilon", spec.epsilon);
  visit("decay", spec.decay);
  visit("evidence", spec.evidence);
  visit("prior", spec.prior);
  visit("schedule", spec.schedule);
  visit("clip", spec.clip);
  visit("keep_optimizer", spec.keep_optimizer);
  visit("epochs", spec.epochs);
  visit("batch", spec.batch);
  visit("batches_per_epoch", spec.batches_per_epoch);
  visit("window", spec.window);
  visit("segment", spec.segment);
  visit("burn_in", spec.burn_in);
  visit("warmup", spec.warmup);
  visit("own_starts", spec.own_starts);
  visit("shuffle", spec.shuffle);
  visit("monitor", spec.monitor);
  visit("target", spec.target);
  visit("bits", spec.bits);
  visit("stop_at_target", spec.stop_at_target);
  visit("patience", spec.patience);
  visit("until", spec.until);
  visit("check_every", spec.check_every);
}

void visit_fields(ModelSpec& spec, auto&& visit) {
  visit("precision", spec.precision);
  visit("seed", spec.seed);
  visit("members", spec.members);
  visit("combine", spec.combine);
  visit("data", spec.data);
  visit("columns", spec.columns);
  visit("let", spec.let);
  visit("net", spec.nets);
  visit("plant", spec.plants);
  visit("discrete", spec.discrete);
  visit("design", spec.designs);
  visit("init", spec.init);
  visit("predict", spec.predict);
  visit("stage", spec.stages);
}

/// A struct that is a table in a model file.
template <class Spec>
concept Section = requires(Spec spec) { spec.origin; };

template <class Enum>
concept Choice = std::is_enum_v<Enum>;

}  // namespace weft
