#pragma once

#include "weft/graph/runtime/executor.hpp"
#include "weft/models/core/cautions.hpp"
#include "weft/models/core/model.hpp"

namespace weft {

struct PredictOptions {
  /// How many target values at the start of each record may set the state: through `measured`, or by fitting anew the
  /// weights that are the `start` of a `prev`. A `Predictor` does only the first. No other target is read.
  std::size_t warmup = 0;
  ExecutorOptions executor;
  /// Adds COLUMN_low and COLUMN_high, between which the measured value lies with this chance.
  std::optional<double> interval;
};

/// The predicted columns, under their own names and in the user's units, with one row for each row of `table`. A row
/// that cannot be read has missing cells; `cautions` says why. If none can, that is an error.
Table predict(const Model& model, const Table& table, const PredictOptions& options = {});

/// The same as the elements of each predicted group, for some rows. An empty `executor` takes the quickest.
std::vector<std::vector<double>> predict_rows(const Model& model, const Table& table, const Rows& rows,
                                              std::size_t warmup, const std::optional<ExecutorOptions>& executor = {});

/// What the inputs of `roots`, which are values of `model` or of a copy, read from `rows` of `table`. Those that
/// `data` has already are kept.
Data read_inputs(const Model& model, const Values& roots, const Table& table, const Rows& rows, std::size_t warmup,
                 Data data = {});

/// What a model takes and gives for one row, as one vector each, in the user's units. NaN and the model's markers are
/// missing cells: they are filled in as in training, or else the row's results are NaN.
struct RowFunction {
  explicit RowFunction(const Model& model, std::size_t warmup = 0);

  /// A text column is one element for each label, named "column=label". With a warm-up, the inputs end with the
  /// measurements, which are ignored once it is over.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Feature> features;  // of the inputs
  Value input;                    // empty if the model takes nothing
  Value output;
};

/// A model compiled for one row at a time. A call neither allocates nor locks. Copies share the code but not the state,
/// so give each thread its own.
class Predictor {
 public:
  explicit Predictor(const Model& model, const PredictOptions& options = {});
  Predictor(const Predictor& other);
  Predictor(Predictor&&) = default;
  Predictor& operator=(const Predictor& other) { return *this = Predictor(other); }
  Predictor& operator=(Predictor&&) = default;
  ~Predictor() = default;

  /// The elements that `step` takes and gives, in order, as in `RowFunction`.
  [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<std::string>& outputs() const { return outputs_; }

  /// Computes one row, in the user's units, and moves a recurrent model's state on.
  void step(std::span<const double> input, std::span<double> output) {
    if (input.size() != input_count_ || output.size() != output_count_) refuse(input.size(), output.size());
    ports_.inputs[0] = input.data();
    ports_.outputs[0] = output.data();
    executor_->step(ports_);
  }
  /// Begins a new record.
  void reset() { executor_->reset(); }

 private:
  [[noreturn]] void refuse(std::size_t inputs, std::size_t outputs) const;

  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::size_t input_count_ = 0;
  std::size_t output_count_ = 0;
  std::unique_ptr<Executor> executor_;
  Ports ports_{{nullptr}, {nullptr}};
};

}  // namespace weft
