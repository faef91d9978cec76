#pragma once

#include <filesystem>

#include "weft/models/core/plants/simulator.hpp"
#include "weft/models/spec/spec.hpp"

namespace weft {

/// How a model file that `fit` or `invert` writes is to name its table.
struct DataFile {
  /// The table's keys of [data].
  [[nodiscard]] DataSpec spec() const;

  std::string path = "data.csv";
  /// Values for `TableFormat::set`, by key.
  std::map<std::string, std::vector<std::string>> format;
  /// Where the model file will be saved, if that is known. It then names files relative to itself.
  std::string model_file;
};

/// What a caller may change in a model file.
struct Overrides {
  /// Applies the seed, the constants and the format.
  void apply(ModelSpec& spec) const;
  /// Text that changes with all that it names, but for `plants` and `table`.
  [[nodiscard]] std::string identity() const;

  std::optional<std::uint64_t> seed;
  /// New expressions for names under [let].
  std::map<std::string, std::string> constants;
  /// Simulators for [plant.NAME] tables.
  std::map<std::string, Plant> plants;
  std::map<std::string, Simulator> simulators;
  /// Keys of [data] that say how its tables are read, as in `DataFile`.
  std::map<std::string, std::vector<std::string>> format;
  /// In place of the file that [data] names.
  std::optional<Table> table;
  /// Shortens every stage.
  double share_of_epochs = 1;
};

/// A model file or a `ModelSpec`, built and checked but not yet trained.
class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path, const Overrides& overrides = {});
  explicit ModelFile(ModelSpec spec, const Overrides& overrides = {});

  /// Runs every stage, and combines the members as the file says. `on_stage` hears of each stage as it ends.
  Model train(const RunOptions& options = {}, const std::function<void(const History&)>& on_stage = {});

  /// The steps of each record that the last stage leaves unscored, or gives measurements for.
  [[nodiscard]] std::size_t warmup() const;
  /// With the members of each fold combined as the file says.
  [[nodiscard]] std::optional<Scores> out_of_fold_scores() const {
    return learner_->out_of_fold_scores(warmup(), combine_);
  }
  /// Those predictions themselves.
  [[nodiscard]] std::optional<HeldOut> out_of_fold() const;

  /// Builds an expression over the file's groups and nets.
  Value value(const std::string& expression);

  struct Step {
    Value loss;
    Stage stage;
    /// Where it takes weights from first: a file's weights, or else the weights after this many stages.
    std::variant<std::monostate, std::vector<Variable>, std::size_t> source;
    std::vector<std::string> borrowed;
  };
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const Learner& learner() const { return *learner_; }
  /// What the user should know of how the file was understood.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// Every file that it has read, itself included.
  [[nodiscard]] const std::vector<std::filesystem::path>& sources() const { return sources_; }

 private:
  class Builder;

  std::unique_ptr<Learner> learner_;
  std::shared_ptr<Builder> builder_;
  std::vector<Step> steps_;
  Combine combine_;
  std::vector<std::filesystem::path> sources_;
  std::vector<std::string> notes_;
};

}  // namespace weft
