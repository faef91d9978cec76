#pragma once

#include <limits>
#include <map>
#include <optional>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/runtime/executor.hpp"
#include "weft/models/core/history.hpp"
#include "weft/ops/optimizers.hpp"

namespace weft {

enum class Schedule : std::uint8_t { constant, cosine, linear };
enum class Shuffle : std::uint8_t { none, records, steps };

/// As a batch or a warm-up: as many as there are.
inline constexpr std::size_t all = std::numeric_limits<std::uint32_t>::max();

/// When a stage ends before its last epoch. Each member is judged by itself, on its score: the mean of `monitor` over
/// the validation rows if there are any, else over the training rows, with the weights held still.
struct StopRule {
  [[nodiscard]] bool is_named() const { return target || patience > 0 || steep; }

  /// The loss, if empty.
  Value monitor;
  /// Stop once the score is no greater.
  std::optional<double> target;
  /// False notes the epoch at which the target was met, and trains on.
  bool at_target = true;
  /// Stop after this many epochs without a better score. However the stage ends, it keeps the best weights.
  std::size_t patience = 0;
  /// Stop once the score has halved while the number of epochs doubled.
  bool steep = false;
  /// Epochs from one score to the next.
  std::size_t every = 1;
};

/// For a loss that is a sum of squares. An epoch is one iteration over all rows, and it stops once it has converged.
struct LevenbergMarquardt {
  /// Adds decay / 2 times the squared weights to the loss.
  double decay = 0;
  /// Lets the data set such a penalty for each group of weights, by MacKay's evidence.
  bool evidence = false;
  /// The deviation that the weights are expected to have. It adds a penalty that fades as the error does.
  std::optional<double> prior;
};

/// The same for any smooth loss, and for models that are too large for Levenberg-Marquardt.
struct Lbfgs {
  double decay = 0;
};

using Method = std::variant<Adam, Sgd, LevenbergMarquardt, Lbfgs>;

/// Whether it takes steps at a rate, a batch at a time.
inline bool is_descent(const Method& method) {
  return std::holds_alternative<Adam>(method) || std::holds_alternative<Sgd>(method);
}

struct Stage {
  std::string name;
  /// Patterns over weights. By default all that are not frozen are trained. `freeze` wins over `train`.
  std::vector<std::string> train;
  std::vector<std::string> freeze;

  Method optimizer = Adam{};
  /// Settings of the optimiser that differ from member to member, such as "rate". A short list repeats.
  std::map<std::string, std::vector<double>> by_member;
  Schedule schedule = Schedule::constant;
  /// The largest norm that all gradients may have together.
  std::optional<double> clip;
  /// Go on with the momentum or moments of the stage before.
  bool keep_optimizer = false;

  std::size_t epochs = 1000;
  /// Rows for each update or, in a sequence, records side by side: by default 32, or all for a loss that sums over
  /// rows.
  std::optional<std::size_t> batch;
  [[nodiscard]] std::size_t batch_size() const { return batch.value_or(32); }
  /// Makes an epoch this many batches, taken in turn from the data. 0 is one pass over all of it.
  std::size_t batches_per_epoch = 0;
  /// Steps between updates; state crosses the cut, and the gradient does not. 0 is the whole record.
  std::size_t window = 0;
  /// Cuts records into independent pieces of this many steps.
  std::size_t segment = 0;
  /// The first steps of each record or piece, which are not scored.
  std::size_t burn_in = 0;
  /// The first steps, during which `measured` gives the measurement. By default those of `burn_in`.
  std::optional<std::size_t> warmup;
  /// For a `Learner`: each record after the first trains its own copy of the weights that are the `start` of a `prev`.
  bool own_starts = false;
  Shuffle shuffle = Shuffle::records;
  StopRule stop;
};

/// The rows to learn from.
struct Dataset {
  /// An input of this name, if present, says how much each row counts.
  static constexpr const char* weight_input = "row:weight";
  /// With `folds`, member m is scored on the rows where this input is m % folds, and trained on the others.
  static constexpr const char* fold_input = "row:fold";

  Data training;
  std::optional<Data> validation;
  std::size_t folds = 0;
  /// Where each training row stands in its table, for messages. By default that is its position.
  std::vector<std::size_t> table_rows;
};

/// Uniform numbers from -1 to 1, for a loss that a `Learner` trains. Adam and SGD draw them anew for each pass.
Value noise(Graph graph, std::size_t width);
bool is_noise(const Value& input);

struct PlannedProgram {
  Program program;
  Plan plan;
};

struct Progress {
  std::string stage;
  std::size_t epoch;
  std::size_t epochs;
  double loss;
  double seconds;  // spent on these epochs
};

class Checkpoint;

struct RunOptions {
  ExecutorOptions executor;
  /// Called between epochs, about every `round_seconds`, with the weights of that moment in the graph. Returning false
  /// ends the stage; `fit`, `invert` and `search`, which have no result until they are done, then throw `Cancelled`.
  std::function<bool(const Progress&)> on_progress;
  Checkpoint* checkpoint = nullptr;
  double round_seconds = 0.1;
  /// False spares the copying of the weights for an `on_progress` that does not read them.
  bool shows_weights = true;
  bool can_end_early = true;

  /// For work that is of no use unless it is finished.
  [[nodiscard]] RunOptions to_the_end() const;
  /// For one of several runs side by side. Only the first reports its progress.
  [[nodiscard]] RunOptions for_one_of_many(std::size_t number) const;
};

}  // namespace weft
