#pragma once

// A model as typed data. The fields are the keys of a model file, and docs/model-files.md says what each means.

#include <variant>

#include "weft/models/spec/text.hpp"
#include "weft/models/train/learner.hpp"

namespace weft {

using ExpressionSpecs = std::vector<ExpressionSpec>;
/// A method, or the two ends of a range.
using ScaleSpec = std::variant<Scale::Method, ExpressionSpecs>;

struct DataSpec {
  enum class Missing : std::uint8_t { refuse, fill, drop };
  enum class Outliers : std::uint8_t { keep, remove };

  std::optional<Path> file;
  /// Values for `TableFormat::set`, by key.
  std::map<std::string, std::vector<Word>> format;
  /// For all groups, or by group.
  std::optional<std::variant<Scale::Method, ExpressionSpecs, Entries<ScaleSpec>>> scale;
  std::vector<Text> log;
  std::optional<std::variant<bool, Text>> sequence;
  std::optional<std::variant<bool, Text>> time;
  std::optional<Text> weights;
  std::optional<std::variant<double, Path>> validation;
  std::optional<ExpressionSpec> folds;
  std::vector<Text> related;
  std::optional<Outliers> outliers;
  std::optional<Missing> missing;
  std::optional<Text> plant;
  std::optional<ExpressionSpec> rows;
  std::optional<ExpressionSpecs> range;
  Origin origin;
};

struct LoadedNetSpec {
  Path from;
  Text input;
  Text output;
  Origin origin;
};

using Equations = Entries<ExpressionSpec>;
using NetSpec = std::variant<Equations, LoadedNetSpec>;

struct PlantSpec {
  std::optional<Text> builtin;
  Text input;
  Text output;
  Origin origin;
};

struct DiscreteSpec {
  Text column;
  ExpressionSpecs values;
  Text judge;
  Origin origin;
};

struct DesignSpec {
  Text input;
  Text output;
  Text forward;
  std::optional<Text> judge;
  std::optional<Text> penalty;
  std::optional<ExpressionSpec> tolerance;
  std::optional<ExpressionSpec> margin;
  Entries<ExpressionSpecs> bounds;
  Entries<ExpressionSpecs> values;
  ExpressionSpecs require;
  std::optional<ExpressionSpec> minimise;
  Origin origin;
};

struct UniformSpec {
  ExpressionSpec uniform;
  Origin origin;
};

using OneOrMany = std::variant<ExpressionSpec, ExpressionSpecs>;
/// One number for all elements, random ones, or each element or row.
using InitSpec = std::variant<ExpressionSpec, UniformSpec, std::vector<OneOrMany>>;

struct StageSpec {
  enum class Optimizer : std::uint8_t { adam, sgd, lm, lbfgs };
  enum class Shuffled : std::uint8_t { steps };
  enum class Until : std::uint8_t { steep };

  std::optional<Text> name;
  ExpressionSpec loss;
  std::optional<std::vector<Text>> train;
  std::vector<Text> freeze;
  std::optional<Text> from;
  std::optional<std::vector<Text>> borrow;

  std::optional<Optimizer> optimizer;
  std::optional<OneOrMany> rate, momentum, beta1, beta2, epsilon, decay;
  std::optional<bool> evidence;
  std::optional<ExpressionSpec> prior;
  std::optional<Schedule> schedule;
  std::optional<ExpressionSpec> clip;
  std::optional<bool> keep_optimizer;

  std::optional<ExpressionSpec> epochs, batch, batches_per_epoch, window, segment, burn_in, warmup;
  std::optional<bool> own_starts;
  std::optional<std::variant<bool, Shuffled>> shuffle;

  std::optional<ExpressionSpec> monitor, target, bits, patience, check_every;
  std::optional<bool> stop_at_target;
  std::optional<Until> until;
  Origin origin;
};

struct ModelSpec {
  std::optional<Precision> precision;
  std::optional<ExpressionSpec> seed;
  std::optional<ExpressionSpec> members;
  std::optional<Combine> combine;
  DataSpec data;
  Entries<std::vector<Text>> columns;
  Entries<ExpressionSpec> let;
  Entries<NetSpec> nets;
  Entries<PlantSpec> plants;
  Entries<DiscreteSpec> discrete;
  Entries<DesignSpec> designs;
  Entries<InitSpec> init;
  Entries<ExpressionSpec> predict;
  std::vector<StageSpec> stages;

  /// For the reader of its model file, by the name of a net, or "stage NAME". That of "" heads the file.
  std::map<std::string, std::string> comments;
  Origin origin;
};

/// From a model file's text.
ModelSpec parse_model_spec(Source text);
ModelSpec read_model_spec(const std::filesystem::path& path);
/// A model file that reads back as `spec`. If it is to be saved as `path`, the files that it names are relative to
/// that.
std::string to_toml(const ModelSpec& spec, const std::filesystem::path& path = {});

}  // namespace weft
