#include "weft/graph/compile/passes.hpp"

#include <atomic>

#include <fmt/core.h>

#include "weft/graph/compile/emit/arena.hpp"
#include "weft/graph/compile/plan/specialise.hpp"
#include "weft/graph/compile/print/llvm_ir.hpp"
#include "weft/graph/compile/print/text.hpp"
#include "weft/graph/compile/verify.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft::compile {
namespace {

std::string program_text(const Compilation& c) { return print_program(c.program); }
std::string schedule_text(const Compilation& c) { return print_schedule(c.graph, c.schedule); }
std::string loops_text(const Compilation& c) { return print_loops(c.lowered.module); }

// clang-format off: one pass to a paragraph
constexpr std::array<Pass, 11> all_passes{{
    {"expand", [](Compilation& c) { c.program = c.program.expanded(); },
     verify_expanded, program_text},
    {"simplify", [](Compilation& c) { c.program = c.program.simplified(); },
     verify_simplified, program_text},
    {"layout", [](Compilation& c) { c.geometry = Geometry::choose(c.program, c.plan, c.target); },
     verify_layout, [](const Compilation& c) { return print_geometry(c.geometry); }},
    {"specialise", [](Compilation& c) { c.program = specialise(c.program, c.plan, c.geometry); },
     verify_specialised, program_text},
    {"tasks", [](Compilation& c) { c.graph = make_tasks(c.program, c.inputs, c.variables, c.geometry); },
     verify_tasks, [](const Compilation& c) { return print_tasks(c.graph, c.variables); }},
    {"schedule", [](Compilation& c) { c.schedule = schedule(c.graph, c.geometry); },
     verify_schedule, schedule_text},
    {"fuse", [](Compilation& c) { fuse(c.graph, c.schedule); },
     verify_schedule, schedule_text},
    {"loops", [](Compilation& c) { c.lowered = lower(std::move(c.graph), c.schedule, c.plan, c.geometry); },
     verify_loops, loops_text},
    {"prune", [](Compilation& c) { remove_dead_code(c.lowered.module); },
     verify_pruned, loops_text},
    {"memory", [](Compilation& c) { plan_memory(c.lowered.module, c.target); },
     verify_memory, [](const Compilation& c) { return print_memory(c.lowered.module); }},
    {"llvm", [](Compilation& c) { c.llvm_ir = print_llvm(c.lowered.module); },
     verify_llvm, [](const Compilation& c) { return c.llvm_ir; }},
}};
// clang-format on

std::atomic<bool> verifies_all = false;

void run_and_verify(const Pass& pass, Compilation& compilation) {
  pass.run(compilation);
  try {
    pass.verify(compilation);
  } catch (const InternalError& error) {
    throw InternalError(fmt::format("after the pass '{}', {}", pass.name, error.what()));
  }
}

}  // namespace

Compilation::Compilation(const Program& completed, const Plan& run_plan, const Target& processor)
    : plan(run_plan),
      target(processor),
      inputs(dependencies(completed.roots(), Kind::input)),
      variables(dependencies(completed.roots(), Kind::variable)),
      program(completed) {}

std::span<const Pass> passes() { return all_passes; }
void verify_all_passes() { verifies_all = true; }

Compilation run_passes(Compilation compilation) {
  for (const Pass& pass : all_passes) verifies_all ? run_and_verify(pass, compilation) : pass.run(compilation);
  return compilation;
}

const Pass& run_passes_up_to(std::string_view name, Compilation& compilation) {
  for (const Pass& pass : all_passes) {
    run_and_verify(pass, compilation);
    if (pass.name == name) return pass;
  }
  throw InternalError(fmt::format("there is no pass '{}'", name));
}

}  // namespace weft::compile
