#pragma once

#include "weft/models/core/history.hpp"
#include "weft/models/core/intervals.hpp"
#include "weft/models/core/plants/plant.hpp"
#include "weft/models/core/space.hpp"
#include "weft/models/data/group.hpp"
#include "weft/models/data/rows.hpp"

namespace weft {

struct Prediction {
  std::string group;
  Value value;  // scaled
};

/// Says that a model's prediction of the group `action` is meant to bring about the group `outcome`.
struct Inversion {
  std::string action;
  std::string outcome;
  /// A file holds a built-in plant only.
  std::optional<Plant> plant;
  std::size_t plant_calls = 0;  // in training, over all members

  // These are functions of the graph's input `action`, and any may be empty.
  /// The scaled outcome, by the forward model that the inverse was trained through, and by one that it was not.
  Value forward;
  Value judge;
  /// What a design costs beside its error.
  Value penalty;
  /// 1 where all constraints are met.
  Value feasible;

  [[nodiscard]] auto functions() { return std::array{&forward, &judge, &penalty, &feasible}; }

  /// The judge's own RMSE, mean and largest error on held-out rows, for each column of the outcome, if they are known.
  std::vector<std::array<double, 3>> judge_errors;
  /// If it has one, the model's designs lie within it.
  std::optional<DesignSpace> space;
};

/// What a `Model` holds. A plain copy of these refers to the same graph.
struct ModelParts {
  Graph graph;
  std::vector<Group> groups;
  std::vector<Prediction> predictions;
  Sequence sequence;
  std::vector<Plant> plants;  // that the graph may call
  std::optional<Inversion> inversion;
  std::vector<History> history;
  /// By predicted column, where they are known.
  std::map<std::string, ErrorSizes> held_out_errors;
  /// The model file that trains it again, if it came from one.
  std::string recipe;
  /// Cells that meant "missing" in its data, and so do in any table that it is given.
  std::vector<std::string> markers;
  /// The `digest` of the table that it was trained on.
  std::optional<std::uint64_t> trained_on;
};

/// A graph, and how it meets tables. Each group is a float64 input of the same name, in the user's units. A copy has a
/// graph of its own, and so its own weights.
struct Model : ModelParts {
  Model() = default;
  explicit Model(ModelParts parts) : ModelParts(std::move(parts)) {}
  explicit Model(Graph own_graph, std::vector<Group> own_groups = {})
      : ModelParts{std::move(own_graph), std::move(own_groups)} {}
  Model(const Model& other);
  Model(Model&&) = default;
  Model& operator=(const Model& other) { return *this = Model(other); }
  Model& operator=(Model&&) = default;
  ~Model() = default;

  /// A copy that predicts these values of this model's graph in place of its own.
  [[nodiscard]] Model predicting(std::vector<Prediction> others) const;
  [[nodiscard]] const Group& group(const std::string& name) const;

  /// The model with some of its members, in a graph of its own.
  [[nodiscard]] Model with_members(std::span<const std::size_t> members) const;
  /// The members that no stage has lost to divergence.
  [[nodiscard]] std::vector<std::size_t> sound_members() const;
  /// The member with the best score in the last stage.
  [[nodiscard]] std::size_t best_member() const { return best_of(sound_members()); }
  [[nodiscard]] std::size_t best_of(const std::vector<std::size_t>& members) const;

  /// Those of `members` whose training loss is within four times that of the best among them.
  [[nodiscard]] std::vector<std::size_t> trimmed(std::vector<std::size_t> members) const;

  /// A copy to predict with: of the sound members, and with `measured` giving the measurement for `warmup` steps.
  [[nodiscard]] Model ready(std::size_t warmup) const;
  /// Adds each prediction to the graph in the user's units, as the mean of the members.
  [[nodiscard]] Values means() const;
  [[nodiscard]] Values outputs(std::size_t warmup = 0) const { return ready(warmup).means(); }
  /// The group that an input of the graph holds.
  [[nodiscard]] const Group& group_of(const Value& input) const;

  /// The columns that it reads, and those that it predicts.
  [[nodiscard]] std::vector<std::string> input_columns() const;
  [[nodiscard]] std::vector<std::string> output_columns() const;
  /// By weight, for a model of one member whose last stage has found them.
  [[nodiscard]] std::map<std::string, double> standard_errors() const;
  /// In training, for an inverse that has a plant.
  [[nodiscard]] std::optional<std::size_t> plant_calls() const;
  /// Throws if the results of one of its simulators have turned out to be void.
  void confirm_plants() const;

  /// A hash of the cells that it would read in `table`, from which none of them can be had back.
  [[nodiscard]] std::uint64_t digest(const Table& table) const;
  [[nodiscard]] bool was_trained_on(const Table& table) const { return trained_on == digest(table); }
};

/// The variable that says for how many steps `measured` gives the measurement.
inline constexpr const char* warmup_variable = "setting:warmup";
/// Before a group's name, it names the input for that group's measurements.
inline constexpr std::string_view measurement_prefix = "measured:";

/// The scaled values of `group` as an input of `graph`.
Value scaled_input(const Group& group, Graph graph);

/// The same for the warm-up alone; zero in the user's units afterwards.
Value measurement_of(const Group& group, Graph graph);

/// The measured values of `group` during the warm-up, and `predicted` afterwards.
Value measured(const Group& group, const Arg& predicted);
/// Whether an input is one that `measured` reads, during the warm-up only.
bool is_measurement(const Value& input);

}  // namespace weft
