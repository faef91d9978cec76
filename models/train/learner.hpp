#pragma once

#include <variant>

#include "weft/models/core/score.hpp"
#include "weft/models/train/trainer.hpp"
#include "weft/ops/net.hpp"

namespace weft {

struct LearnerOptions {
  GraphOptions graph;
  Scale scale;
  Sequence sequence;
  /// A column that says how much each row counts.
  std::string row_weights;
  /// Rows that take no part in training or scaling: an amount as in `Rows::split`, or a table of their own.
  std::variant<std::monostate, double, Table> validation;
  /// Cross-validation: member m is scored on fold m % folds, and trained on the others.
  std::size_t folds = 0;
  /// Independent rows with the same value in this column are held out together.
  std::string related;
  /// Or with the same values in all of these.
  std::vector<std::string> jointly_related;
  /// Without either, rows that agree in these inputs are.
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  /// Cells of these columns that lie absurdly far from all others are not trained on. Their rows are left out, unless
  /// they are many and can be filled in. A sequence is refused.
  std::vector<std::string> screened;
  /// Screens only for codes such as -9999, as in a sequence, since the model may explain a lone peak.
  bool expects_peaks = false;
  /// Rows that lack a value in one of these columns are left out.
  std::vector<std::string> required;
  /// Missing cells of other columns are filled in.
  bool fills_missing = false;
  /// The groups of a model whose weights will be borrowed. Columns keep the scaling, and groups the order, they had
  /// there.
  std::vector<Group> inherited;
};

/// How an ensemble predicts. The default is `best` for an inverse, since the mean of two right actions may be wrong,
/// and for a model of single numbers alone; else it is `mean`. `trimmed` is the mean of `Model::trimmed`.
enum class Combine : std::uint8_t { by_default, mean, best, trimmed };

/// Builds a model on a table, and trains it in stages.
class Learner {
 public:
  explicit Learner(Table table, LearnerOptions options = {});

  /// Makes a group of the columns that `patterns` select, and gives its scaled values.
  Value columns(const std::string& name, const std::vector<std::string>& patterns,
                const std::optional<Scale>& scale = {});
  /// A group of one column, under that column's name.
  Value column(const std::string& name) { return columns(name, {name}); }

  /// `plant` as a function from the scaled group `action` to the scaled group `outcome`.
  Net connect(const Plant& plant, const std::string& action, const std::string& outcome);
  /// Says what the trained model computes.
  void predicts(const std::string& group, const Arg& value);
  /// Says that the prediction of `action` is an inverse, to be judged by its outcome: on `plant`, and by `forward`.
  void inverts(const std::string& action, const std::string& outcome, const std::optional<Plant>& plant,
               const std::optional<Net>& forward = {});
  void inverts(Inversion inversion);
  void set_recipe(std::string recipe) { model_.recipe = std::move(recipe); }

  /// Throws what `train` would about these arguments, without the work.
  void check(const Value& loss, const Stage& stage);
  const History& train(const Value& loss, const Stage& stage = {}, const RunOptions& options = {});

  /// A copy of the model as it stands, without the members that diverged.
  [[nodiscard]] Model result(Combine combine = Combine::by_default) const;
  /// The model with every member, in the graph that is being trained.
  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] Graph graph() const { return model_.graph; }
  /// Without its wild cells.
  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] const Table& given_table() const { return given_; }

  [[nodiscard]] bool has_validation() const { return dataset_.validation.has_value(); }
  [[nodiscard]] Scores training_scores(const Model& model, std::size_t warmup = 0) const;
  [[nodiscard]] Scores validation_scores(const Model& model, std::size_t warmup = 0) const;
  /// The rows of `source` that are whole enough, in the units that are held out together.
  [[nodiscard]] Rows usable_rows(const Table& source) const;
  [[nodiscard]] const Dataset& dataset() const { return dataset_; }
  [[nodiscard]] const Rows& training_rows() const { return training_rows_; }
  /// The rows that are held out for validation.
  [[nodiscard]] Table validation_part() const { return validation_table().only(validation_rows_.distinct()); }
  [[nodiscard]] const std::vector<double>& training_values(const Group& group) const {
    return dataset_.training.inputs.at(group.name);
  }
  /// The members of each fold as a model; empty without folds, or if a fold has diverged. They predict `others`, if
  /// there are any, in place of what the model does.
  [[nodiscard]] std::optional<CrossValidation> cross_validation(Combine combine = Combine::mean,
                                                                const std::vector<Prediction>& others = {}) const;
  /// The fold of each training row.
  [[nodiscard]] const std::vector<double>& folds() const { return dataset_.training.inputs.at(Dataset::fold_input); }
  /// Each row as the members that were not trained on it predict it.
  [[nodiscard]] std::optional<Scores> out_of_fold_scores(std::size_t warmup = 0, Combine combine = Combine::mean) const;
  /// What was done with the rows, and with cells that cannot be trusted.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  [[nodiscard]] Model combined(const Model& model, std::vector<std::size_t> members, Combine combine) const;
  Table screened(const Table& source);
  void hold_out();
  void add_row_weights();
  void require_resolution(const Feature& feature) const;
  void require_sequence(const Value& value) const;
  [[nodiscard]] Value with_own_starts(const Value& loss);
  void prepare(const Value& loss, const Stage& stage);
  void add_noise(const Value& input);
  void add_input(const std::string& name, const Group& group);
  [[nodiscard]] const Table& validation_table() const;

  LearnerOptions options_;
  std::vector<std::string> notes_;
  Table given_;
  Table table_;  // screened
  Rows training_rows_;
  Rows validation_rows_;
  Dataset dataset_;
  Trainer trainer_;
  Model model_;
};

}  // namespace weft
