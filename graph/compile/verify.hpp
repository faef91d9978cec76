#pragma once

#include "weft/graph/compile/passes.hpp"

// Each checks one pass's result without repeating its reasoning, and throws `InternalError` if that is wrong.
namespace weft::compile {

void verify_expanded(const Compilation& c);
void verify_simplified(const Compilation& c);
void verify_layout(const Compilation& c);
void verify_specialised(const Compilation& c);
void verify_tasks(const Compilation& c);
void verify_schedule(const Compilation& c);
void verify_loops(const Compilation& c);
void verify_pruned(const Compilation& c);
void verify_memory(const Compilation& c);
void verify_llvm(const Compilation& c);

}  // namespace weft::compile
