#pragma once

#include "weft/graph/compile/plan/resident.hpp"

namespace weft::compile {

using TaskId = std::size_t;

/// The memory of one value. Tensor n becomes buffer n of the loop language.
struct Tensor {
  Scalar scalar = Scalar::f32;
  Count size = 1;  // at one time step
  std::optional<TaskId> producer;
  bool fixed = false;  // depends on constants and frozen weights alone

  /// A tensor that is read with a delay or an advance has this many more steps before or after the window.
  Count lead = 0;
  Count trail = 0;
  /// Holds every step of the window, not only the current one. Set by the scheduler.
  bool timed = false;

  [[nodiscard]] bool is_tape() const { return lead > 0 || trail > 0; }
};

/// The work for one tensor.
struct Task {
  enum class Kind : std::uint8_t {
    map,        // `instruction`, elementwise
    contract,   // the product of `in`, reduced over `reduced`
    transpose,  // a copy whose operand has its lanes along `across`
    embed,
    gather,   // from input `port`
    scatter,  // to output `port`
    step,
    live,
    plant,  // number `port`
  };
  struct Piece {
    Count first;
    Count width;
  };

  Kind kind = Kind::map;
  View out;
  std::vector<View> in;
  Extents extent{1};
  Dim lane = Dim::none;
  Axes axes = Axes::none;

  Instruction instruction = Instruction::copy;
  bool updates_variable = false;

  Reduction reduction = Reduction::sum;
  Extents reduced{1};
  Axes reduced_axes = Axes::none;
  /// For a contraction, the reduced dimension that goes in the lanes, if one does.
  Dim across = Dim::none;
  /// Adds to `out`, once for each block or step. Set by the scheduler.
  bool accumulates = false;

  std::vector<Piece> pieces;  // where each operand of an embedding goes; a plant's operands have widths only
  Count port = 0;
};

/// A program as tasks, each after those whose current step it reads.
struct TaskGraph {
  std::vector<Tensor> tensors;
  std::vector<Task> tasks;
  std::vector<Resident> residents;  // the variables come first, in the order given
  Values plants;
};

/// `inputs` and `variables` give the order of ports and slots. They are matched to the program's by name.
TaskGraph make_tasks(const Program& program, const Values& inputs, const Values& variables, const Geometry& geometry);

}  // namespace weft::compile
