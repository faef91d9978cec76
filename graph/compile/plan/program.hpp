#pragma once

#include "weft/graph/compile/plan/data.hpp"
#include "weft/graph/ir/graph.hpp"

namespace weft {

struct Update {
  Value variable;
  Value next;
};

/// What an executor does: write `outputs` for every row and, after each window of each batch, apply all `updates` at
/// once.
struct Program {
  Values outputs;
  std::vector<Update> updates;

  [[nodiscard]] Values roots() const;
  /// The same program over other nodes, given in the order of `roots()`.
  [[nodiscard]] Program with_roots(const Values& roots) const;
  /// The program in a graph of its own: with formulas expanded into instructions, or simplified.
  [[nodiscard]] Program expanded() const;
  [[nodiscard]] Program simplified() const;
  [[nodiscard]] Graph graph() const { return roots().at(0).graph(); }
};

/// How a run walks through its records. Compiled code is specialised to it.
struct Plan {
  /// A plan for `order`, however its records are shuffled. A window of 0 is the longest record.
  static Plan over(const Order& order, std::size_t batch, std::size_t window);
  /// One row per call, with the state kept from call to call.
  static Plan stream() { return {.longest = 2, .streaming = true}; }

  /// Whether code that is specialised to it can run `count` records of `order`, from record `first` on.
  [[nodiscard]] bool fits(const Order& order, std::size_t first, std::size_t count) const;
  [[nodiscard]] bool carries_state() const { return longest > window; }

  std::size_t batch = 1;    // records side by side
  std::size_t window = 1;   // steps between updates; state crosses the cut, and gradients do not
  std::size_t longest = 1;  // steps in the longest record
  bool ragged = false;      // the last batch may be short, or records side by side may differ in length
  bool streaming = false;
};

}  // namespace weft
