#pragma once

#include "weft/graph/compile/emit/loops.hpp"
#include "weft/graph/compile/plan/schedule.hpp"

namespace weft::compile {

/// Where the host finds the actions for a plant and leaves the outcomes: float64, a row after another.
struct PlantCall {
  Op plant;
  BufferId actions = 0;
  BufferId outcomes = 0;
  std::optional<BufferId> mask;  // 1 for each row that exists, if some may not
};

/// A program in the loop language. Its functions are "prepare", to be called when a frozen weight has changed; "reset",
/// which begins a new record of a stream; and "run". A GPU has only "run", which does all three.
struct Lowered {
  Module module;
  std::vector<Binding> bindings;
  /// Whether several threads can run it together. It then calls the host only to have them wait for each other.
  bool for_team = false;
  std::vector<PlantCall> plant_calls;  // by the request that `call_host` passes
};

Lowered lower(TaskGraph graph, const Schedule& schedule, const Plan& plan, const Geometry& geometry);

}  // namespace weft::compile
