#pragma once

// What a user asks of a trained model and a table.

#include "weft/models/core/plants/simulator.hpp"
#include "weft/models/core/score.hpp"

namespace weft {

/// A copy of an inverse whose designs are checked on `simulator`.
Model checked_on(Model inverse, const Simulator& simulator);

/// Whether a warm-up of this many steps would be missed, or wasted.
std::vector<std::string> notes_on_warmup(const Model& model, std::size_t warmup);

struct PredictRequest {
  /// These two are as in `PredictOptions`.
  std::size_t warmup = 0;
  std::optional<double> interval;
  /// Patterns over the columns of the data that are copied into the result.
  std::vector<std::string> keep;
  /// For an inverse: polishes its designs, and says what each achieves.
  bool refine = false;
  /// The same, with up to this many distinct designs for each target.
  std::optional<std::size_t> designs;
  /// The same without polishing, on this simulator.
  std::optional<Simulator> plant;
  std::size_t threads = 0;
};

struct Predicted {
  /// A row for each row of the data, or for each design.
  Table table;
  std::vector<std::string> notes;
};

Predicted run_predict(const Model& model, const Table& data, const PredictRequest& request = {});

struct EvalRequest {
  /// These two are as in `ScoreOptions`.
  std::size_t warmup = 0;
  std::string by;
  /// For an inverse: where its designs are checked.
  std::optional<Simulator> plant;
};

struct Evaluated {
  /// All rows first, then those of each value of `by`.
  std::vector<Scores> parts;
  /// In training, for an inverse that has a plant.
  std::optional<std::size_t> plant_calls;
  std::vector<std::string> notes;
};

Evaluated run_eval(const Model& model, const Table& data, const EvalRequest& request = {});

}  // namespace weft
