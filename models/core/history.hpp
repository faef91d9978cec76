#pragma once

// What training has left on record in a model.

#include <limits>

#include "weft/graph/ir/error.hpp"
#include "weft/models/io/archive.hpp"

namespace weft {

/// A stage has `stalled` if it cannot go on because some constant has no effect on the loss where it stands.
enum class Ending : std::uint8_t { epochs, target, patience, steep, converged, stalled, interrupted, diverged };
const char* to_string(Ending ending);

/// What became of one member in one stage.
struct Outcome {
  struct Point {
    void archive(Archive& state) { state(epoch, loss); }

    std::size_t epoch;
    double loss;  // the mean over that epoch's rows, each taken before its update
  };

  void archive(Archive& state) {
    state(epochs, ending, score, met_target_at, curve, standard_errors, has_serial_residuals);
  }

  std::size_t epochs = 0;
  Ending ending = Ending::epochs;
  /// The score of the weights that were kept. NaN if it diverged with none to keep.
  double score = std::numeric_limits<double>::quiet_NaN();
  std::optional<std::size_t> met_target_at;
  /// Every epoch at first, then ever more sparsely.
  std::vector<Point> curve;
  /// By weight, after a least-squares fit of single numbers with no penalty.
  std::map<std::string, double> standard_errors;
  /// The residuals follow one another from row to row, and the standard errors allow for that.
  bool has_serial_residuals = false;
};

struct History {
  std::string stage;
  std::vector<Outcome> members;
  double compile_seconds = 0;
  double run_seconds = 0;
};

/// The loss is no longer a finite number, for every member.
class Divergence : public Failure {
 public:
  using Failure::Failure;
};

/// The mean squared error at which the root mean squared error is 2^-bits, and the reverse. An exact result counts as
/// an error of 1e-12, or 19.9 bits.
double mse_of_bits(double bits);
double bits_of_mse(double mse);

}  // namespace weft
