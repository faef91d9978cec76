#pragma once

#include "weft/graph/compile/emit/emitter.hpp"

// The code for each kind of task.
namespace weft::compile {

/// Elementwise tasks over their whole loop nest, or over the part of it that begins at `first`.
void emit_maps(const Emitter& emitter, std::span<const TaskId> maps);
void emit_maps(const Emitter& emitter, std::span<const TaskId> maps, const Cursor& first, const Extents& extent);

/// A contraction in register tiles. `maps` follow on each tile while it is still at hand.
void emit_contraction(const Emitter& emitter, const Task& task, std::span<const TaskId> maps);

void emit_transpose(const Emitter& emitter, const Task& task);
void emit_embedding(const Emitter& emitter, const Task& task);
/// Moves the rows of a block between a tensor and `data`, an input or output port.
void emit_transfer(const Emitter& emitter, const Task& task, BufferId data);

}  // namespace weft::compile
