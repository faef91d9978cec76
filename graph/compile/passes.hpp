#pragma once

#include <span>

#include "weft/graph/compile/emit/lower.hpp"

namespace weft::compile {

/// A program on its way through the passes.
struct Compilation {
  Compilation(const Program& completed, const Plan& run_plan, const Target& processor);

  Plan plan;
  Target target;
  /// In the order of ports, and of the first bindings.
  Values inputs;
  Values variables;

  // What the passes make, in their order.
  Program program;
  Geometry geometry;
  TaskGraph graph;
  Schedule schedule;
  Lowered lowered;
  std::string llvm_ir;
};

struct Pass {
  std::string_view name;
  void (*run)(Compilation&);
  /// Throws `InternalError` unless the result is what later passes rely on.
  void (*verify)(const Compilation&);
  std::string (*print)(const Compilation&);
};

/// The whole compiler, in order.
std::span<const Pass> passes();

/// Runs all passes. They are verified only after `verify_all_passes`, which is for tests.
Compilation run_passes(Compilation compilation);
void verify_all_passes();

/// Runs and verifies the passes up to the one named, and returns that one.
const Pass& run_passes_up_to(std::string_view name, Compilation& compilation);

}  // namespace weft::compile
