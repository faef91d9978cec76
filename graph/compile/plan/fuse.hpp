#pragma once

#include "weft/graph/compile/plan/schedule.hpp"

namespace weft::compile {

/// Groups the tasks of one region into kernels, in an order in which they can run.
std::vector<Kernel> fuse(const TaskGraph& graph, const std::vector<TaskId>& region);

}  // namespace weft::compile
