#pragma once

#include "weft/graph/compile/plan/binding.hpp"

namespace weft::compile {

using TaskId = std::size_t;

/// The memory of one value. Tensor n becomes buffer n of the loop language.
struct Tensor {
  Scalar scalar = Scalar::f32;
  Count size = 1;  // at one time step
  std::optional<TaskId> producer;
  bool is_invariant = false;  // depends on constants and frozen weights alone

  /// A tensor that is read with a delay or an advance has this many more steps before or after the window.
  Count steps_before = 0;
  Count steps_after = 0;
  /// Holds every step of the window, not only the current one. Set by the scheduler.
  bool keeps_steps = false;

  [[nodiscard]] bool is_delay_line() const { return steps_before > 0 || steps_after > 0; }
};

/// One instruction, elementwise.
struct MapTask {
  Instruction instruction = Instruction::copy;
  bool updates_variable = false;
};

/// The product of the operands, reduced over some dimensions.
struct ContractTask {
  Reduction reduction = Reduction::sum;
  Extents reduced{1};
  Axes reduced_axes = Axes::none;
  /// The reduced dimension that goes in the lanes, if one does.
  Dim across = Dim::none;
  /// Adds to its result, once for each block or step. Set by the scheduler.
  bool accumulates = false;
};

/// A copy whose operand has its lanes along another dimension.
struct TransposeTask {
  Dim operand_lane;
};

struct EmbedTask {
  struct Piece {
    Count first;
    Count width;
  };
  std::vector<Piece> pieces;  // where each operand goes
};

struct InputTask {
  Count port;
};

/// The only task that writes no tensor.
struct OutputTask {
  Count port;
};

/// The operands are the actions and, if rows may be padding, the mask.
struct PlantTask {
  Op plant;
  Count action_width;
};

struct StepTask {};  // the number of steps since the record began
struct MaskTask {};  // as `InputRole::padding_mask` says

/// A loop nest over `extent` that computes one tensor.
struct Task {
  using Payload = std::variant<MapTask, ContractTask, TransposeTask, EmbedTask, InputTask, OutputTask, PlantTask,
                               StepTask, MaskTask>;

  template <class Kind>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Kind>(payload);
  }
  template <class Kind>
  [[nodiscard]] const Kind& as() const {
    return std::get<Kind>(payload);
  }

  /// What it reduces over, which is nothing unless it is a contraction.
  [[nodiscard]] Extents reduced() const { return is<ContractTask>() ? as<ContractTask>().reduced : Extents(1); }
  [[nodiscard]] bool accumulates() const { return is<ContractTask>() && as<ContractTask>().accumulates; }
  [[nodiscard]] bool updates_variable() const { return is<MapTask>() && as<MapTask>().updates_variable; }
  /// Whether it goes through any of `some`, for its result or to reduce over them.
  [[nodiscard]] bool visits(Axes some) const {
    return overlap(is<ContractTask>() ? axes | as<ContractTask>().reduced_axes : axes, some);
  }

  Payload payload;
  View out;
  std::vector<View> in;
  Extents extent{1};
  Dim lane = Dim::none;
  Axes axes = Axes::none;
};

/// A function for each kind of payload, to give to `std::visit`.
template <class... Functions>
struct Overloaded : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

/// A program as tasks, each after those whose current step it reads.
struct TaskGraph {
  /// The task that computes what `view` shows; none for a constant or a variable.
  [[nodiscard]] std::optional<TaskId> producer(const View& view) const {
    return view.constant ? std::nullopt : tensors[view.tensor].producer;
  }

  std::vector<Tensor> tensors;
  std::vector<Task> tasks;
  std::vector<Binding> bindings;  // the variables come first, in the order given
};

/// `inputs` and `variables` give the order of ports and slots. They are matched to the program's by name.
TaskGraph make_tasks(const Program& program, const Values& inputs, const Values& variables, const Geometry& geometry);

}  // namespace weft::compile
