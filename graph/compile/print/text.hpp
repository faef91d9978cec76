#pragma once

#include "weft/graph/compile/emit/loops.hpp"
#include "weft/graph/compile/plan/schedule.hpp"

// What the passes make, for people to read. docs/architecture.md explains the notation.
namespace weft::compile {

std::string print_program(const Program& program);
std::string print_geometry(const Geometry& geometry);
/// `variables` name the first bindings.
std::string print_tasks(const TaskGraph& graph, const Values& variables);
std::string print_schedule(const TaskGraph& graph, const Schedule& schedule);
std::string print_loops(const Module& module);
std::string print_memory(const Module& module);

}  // namespace weft::compile
