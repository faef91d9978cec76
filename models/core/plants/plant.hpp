#pragma once

#include <functional>
#include <span>

#include "weft/graph/ir/graph.hpp"
#include "weft/models/data/table.hpp"

namespace weft {

struct PlantDefinition {
  std::string name;
  /// Names for the elements of an action and of an outcome, which are also the columns of data drawn from the plant.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// An outcome that is not finite says that the action has failed.
  std::function<void(std::span<const double> action, std::span<double> outcome)> simulate;
  /// In place of `simulate`: takes many actions at once, a row after another.
  std::function<void(std::span<const double> actions, std::span<double> outcomes)> simulate_all;
  /// Whether several threads may call `simulate` at once.
  bool concurrent = false;
  /// Throws if the outcomes so far have turned out to be wrong.
  std::function<void()> confirm;
  /// For an instrument: what an action sounds like, in samples from -1 to 1 at `audio_rate`.
  std::function<std::vector<double>(std::span<const double> action)> sound;
  bool is_builtin = false;
};

/// A simulator: actions in, outcomes out, both in the user's units, and no gradient. Copies share their count of calls.
class Plant {
 public:
  explicit Plant(PlantDefinition definition);

  /// A loss needs a number, so here an action that fails has the outcome of the nearest recent one that did not.
  Value operator()(const Arg& action) const;
  /// The outcomes of `actions`; both are stored a row after another. Those of an action that fails are NaN.
  [[nodiscard]] std::vector<double> simulate(std::span<const double> actions) const;

  /// To be called before a result that rests on its outcomes is saved or shown.
  void confirm() const;

  /// `rows` actions, uniform in [low, high), with their outcomes.
  [[nodiscard]] Table draw(std::size_t rows, std::uint64_t seed, double low = 0, double high = 1) const;
  /// `table` with the outcomes of its actions added, less the rows that fail. The actions are in `columns`, or under
  /// the plant's own names.
  [[nodiscard]] Table complete(Table table, const std::vector<std::string>& columns = {}) const;

  [[nodiscard]] const PlantDefinition& definition() const;
  [[nodiscard]] const Op& op() const { return op_; }
  /// How many actions it has been given so far.
  [[nodiscard]] std::size_t calls() const;
  /// How many of those have failed.
  [[nodiscard]] std::size_t failures() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
  Op op_;
};

/// Making one lists plants that files can name. Several threads may call each of them at once.
struct BuiltinPlants {
  explicit BuiltinPlants(const std::vector<PlantDefinition>& plants);
};

/// "violin", "violin-fractional", "violin-one-string", "violin-one-string-fractional" or "arm".
Plant builtin_plant(const std::string& name);

}  // namespace weft
