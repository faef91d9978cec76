#include "weft/graph/compile/verify.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include <fmt/core.h>
#include <llvm-c/Analysis.h>

#include "weft/graph/compile/emit/arena.hpp"
#include "weft/graph/compile/llvm.hpp"
#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft::compile {
namespace {

template <class... Args>
void expect(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  throw_if_cancelled();
  if (!holds) throw InternalError(fmt::format(otherwise, std::forward<Args>(args)...));
}

/// How far `task` goes into one of its operands, along each dimension.
Extents extent_read(const Task& task, std::size_t operand) {
  Extents extent = task.extent;
  for (const Dim dim : all_dims) extent[dim] *= task.reduced()[dim];
  if (task.is<EmbedTask>()) extent[Dim::i] = task.as<EmbedTask>().pieces.at(operand).width;
  if (task.is<PlantTask>()) extent[Dim::i] = task.as<PlantTask>().action_width;
  return extent;
}

bool stays_within_tensor(const View& view, const Extents& extent, const TaskGraph& graph) {
  if (view.constant) return true;
  if (view.tensor >= graph.tensors.size()) return false;
  const Tensor& tensor = graph.tensors[view.tensor];
  Count last = view.offset;
  for (const Dim dim : all_dims) last += view.stride[dim] * (extent[dim] - 1);
  const bool has_step = -tensor.steps_before <= view.shift && view.shift <= tensor.steps_after;
  return has_step && view.offset >= 0 && last < tensor.size;
}

/// When a task runs.
struct Turn {
  const Region* region = nullptr;
  std::size_t number = 0;
};

std::vector<Turn> turns_of(const Compilation& c) {
  std::vector<Turn> turns(c.graph.tasks.size());
  std::size_t taken = 0;
  for (const Region& region : c.schedule) {
    for (const Kernel& kernel : region.kernels) {
      for (const TaskId id : kernel) {
        expect(id < turns.size() && turns[id].region == nullptr, "task {} is unknown or runs twice", id);
        turns[id] = {&region, taken++};
        const Task& task = c.graph.tasks[id];
        const Task& leader = c.graph.tasks[kernel[0]];
        const bool shares_loops = task.is<MapTask>() && task.extent == leader.extent && task.lane == leader.lane;
        expect(id == kernel[0] || shares_loops, "task {} does not fit the loops of its kernel", id);
      }
    }
  }
  expect(taken == turns.size(), "only {} of {} tasks run", taken, turns.size());
  return turns;
}

/// Whether what `view` shows is complete at the turn `read`, and has not been overwritten by a later step.
bool is_available(const Compilation& c, const View& view, TaskId producer, Turn written, Turn read) {
  if (view.shift != 0 && c.geometry.window == 1) return true;  // it is left from the window before
  const bool accumulates = c.graph.tasks[producer].accumulates();
  if (written.region != read.region) {
    const bool is_one_value = accumulates || written.region->time == Region::Time::once;
    return written.number < read.number && (is_one_value || c.graph.tensors[view.tensor].keeps_steps);
  }
  if (view.shift == 0) return written.number < read.number && !accumulates;
  return read.region->time == (view.shift < 0 ? Region::Time::forward : Region::Time::backward);
}

const Statement& source_of(const Function& function, RegId id) { return function.body[static_cast<std::size_t>(id)]; }

bool has_right_types(const Function& function, const Statement& s) {
  const auto type = [&](std::size_t slot) {
    return s.operands.at(slot) == no_reg ? std::nullopt : std::optional(source_of(function, s.operands.at(slot)).type);
  };
  switch (s.opcode) {
    case Opcode::add:
    case Opcode::subtract:
    case Opcode::multiply:
    case Opcode::multiply_add:
    case Opcode::divide:
    case Opcode::set: return type(0) == s.type && type(1) == s.type;
    case Opcode::select: return type(1) == s.type && type(2) == s.type;
    case Opcode::store: return type(1) == s.type;
    default: return true;
  }
}

bool fits_buffer(const Module& module, const Statement& s) {
  if (s.buffer >= module.buffers.size()) return false;
  const Buffer& buffer = module.buffers[s.buffer];
  if (buffer.scalar != s.type.scalar) return false;
  if (s.opcode == Opcode::load) return true;  // whose spare lanes may lie past the end
  if (!buffer.is_planned()) return buffer.memory == Memory::output;
  return s.operands[0] != no_reg || (s.immediate >= 0 && s.immediate + s.type.lanes <= buffer.size);
}

void verify_function(const Module& module, const Function& function) {
  std::vector<RegId> open_loops;
  std::vector<bool> in_scope(function.body.size());
  for (RegId id = 0; id < std::ssize(function.body); ++id) {
    const Statement& s = source_of(function, id);
    for (const RegId operand : s.operands) {
      const bool is_defined = operand >= 0 && operand < id && in_scope[static_cast<std::size_t>(operand)];
      expect(operand == no_reg || is_defined, "r{} reads r{}, which is not defined there", id, operand);
    }
    expect(has_right_types(function, s), "the operands of r{} have the wrong types", id);
    expect(!s.is_load_or_store() || fits_buffer(module, s), "r{} does not fit b{}", id, s.buffer);
    in_scope[static_cast<std::size_t>(id)] = s.opcode != Opcode::nothing;
    if (s.opcode == Opcode::loop) open_loops.push_back(id);
    if (s.opcode != Opcode::end) continue;
    expect(!open_loops.empty() && open_loops.back() == s.operands[0], "r{} ends the wrong loop", id);
    std::fill(in_scope.begin() + open_loops.back(), in_scope.begin() + id, false);
    open_loops.pop_back();
  }
  expect(open_loops.empty(), "a loop of '{}' has no end", function.name);
}

}  // namespace

void verify_expanded(const Compilation& c) {
  for (const Value& node : evaluation_order(c.program.roots())) {
    expect(!node.op()->formula, "%{} is a formula, and not an instruction", node.id());
  }
  for (const Value& output : c.program.outputs) {
    expect(Axes::data - output.type().axes == Axes::none, "the output %{} lacks rows or steps", output.id());
  }
  for (const auto& [variable, next] : c.program.updates) {
    expect(variable.op() == variable_op && variable.type() == next.type(), "%{} cannot update %{}", next.id(),
           variable.id());
  }
}

void verify_simplified(const Compilation& c) {
  verify_expanded(c);
  const auto is_number = [](const Value& x) { return uniform_constant(x).has_value(); };
  for (const Value& node : dependencies(c.program.roots(), Kind::elementwise)) {
    expect(node.op() == copy_op || !std::ranges::all_of(node.operands(), is_number), "%{} is not folded", node.id());
  }
}

void verify_layout(const Compilation& c) {
  const Geometry& geometry = c.geometry;
  const Count padding = geometry.rows * geometry.blocks - static_cast<Count>(c.plan.batch);
  expect(padding >= 0 && padding < geometry.rows, "the blocks do not make up a batch");
  expect(geometry.masked || (padding == 0 && !c.plan.ragged), "there is padding, but no mask");
  expect(std::has_single_bit(static_cast<std::size_t>(geometry.lanes)), "the lanes are no power of two");
  expect(geometry.blocks == 1 || dependencies(c.program.roots(), Kind::plant).empty(), "a plant gets part of a batch");
}

void verify_specialised(const Compilation& c) {
  verify_simplified(c);
  const Values roots = c.program.roots();
  for (const Value& delay : dependencies(roots, Kind::delay)) {
    expect(-delay.delay() < c.geometry.window, "%{} looks past the window", delay.id());
  }
  Values masks = dependencies(roots, Kind::input);
  std::erase_if(masks, [](const Value& input) { return input.attributes().role != InputRole::padding_mask; });
  const std::vector<bool> is_masked = downstream(c.program.graph(), masks);
  for (const Value& sum : dependencies(roots, Kind::reduction)) {
    const bool meets_padding = c.geometry.masked && overlap(sum.operands()[0].type().axes - sum.type().axes, Axes::row);
    expect(!meets_padding || is_masked[sum.id()], "%{} sums over padding", sum.id());
  }
}

void verify_tasks(const Compilation& c) {
  for (TaskId id = 0; id < c.graph.tasks.size(); ++id) {
    const Task& task = c.graph.tasks[id];
    for (std::size_t operand = 0; operand < task.in.size(); ++operand) {
      const View& view = task.in[operand];
      expect(stays_within_tensor(view, extent_read(task, operand), c.graph), "task {} reads outside t{}", id,
             view.tensor);
      const std::optional<TaskId> producer = c.graph.producer(view);
      expect(view.shift != 0 || !producer || *producer < id, "task {} precedes the writer of t{}", id, view.tensor);
    }
    if (task.is<OutputTask>()) continue;
    expect(stays_within_tensor(task.out, task.extent, c.graph), "task {} writes outside t{}", id, task.out.tensor);
    const std::optional<TaskId> producer = c.graph.producer(task.out);
    expect(task.updates_variable() ? !producer : producer == id, "task {} does not own t{}", id, task.out.tensor);
  }
}

void verify_schedule(const Compilation& c) {
  expect(std::ranges::is_sorted(c.schedule, {}, &Region::part), "the regions are out of order");
  const std::vector<Turn> turns = turns_of(c);
  std::vector<std::size_t> updated_at(c.graph.tensors.size(), turns.size());
  for (TaskId id = 0; id < turns.size(); ++id) {
    if (c.graph.tasks[id].updates_variable()) updated_at[c.graph.tasks[id].out.tensor] = turns[id].number;
  }
  for (TaskId id = 0; id < turns.size(); ++id) {
    for (const View& view : c.graph.tasks[id].in) {
      expect(view.constant || turns[id].number < updated_at[view.tensor], "task {} reads t{} after its update", id,
             view.tensor);
      const std::optional<TaskId> producer = c.graph.producer(view);
      expect(!producer || is_available(c, view, *producer, turns[*producer], turns[id]), "t{} is not ready for task {}",
             view.tensor, id);
    }
  }
}

void verify_loops(const Compilation& c) {
  for (const Function& function : c.lowered.module.functions) verify_function(c.lowered.module, function);
}

void verify_pruned(const Compilation& c) {
  verify_loops(c);
  for (const Function& function : c.lowered.module.functions) {
    std::vector<bool> is_read(function.body.size());
    for (std::size_t id = function.body.size(); id-- > 0;) {
      const Statement& s = function.body[id];
      expect(is_read[id] || !s.defines_register(), "nothing reads r{}", id);
      for (const RegId operand : s.operands) {
        if (operand != no_reg) is_read[static_cast<std::size_t>(operand)] = true;
      }
    }
  }
}

void verify_memory(const Compilation& c) {
  const Module& module = c.lowered.module;
  std::vector<LiveRange> ranges;
  for (const Function& function : module.functions)
    std::ranges::copy(live_ranges(module, function), std::back_inserter(ranges));
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    if (module.buffers[id].memory == Memory::persistent)
      ranges.push_back({0, std::numeric_limits<std::size_t>::max(), id});
  }
  std::erase_if(ranges, [&](const LiveRange& range) { return module.buffers[range.buffer].space == Space::registers; });
  std::ranges::sort(ranges, {}, [&](const LiveRange& range) {
    return std::tuple(module.buffers[range.buffer].space, module.buffers[range.buffer].location, range.first);
  });

  for (std::size_t n = 0; n < ranges.size(); ++n) {
    const Buffer& buffer = module.buffers[ranges[n].buffer];
    const Count end = buffer.location + bytes_for(buffer);
    const bool is_placed = buffer.location >= 0 && buffer.location % arena_alignment == 0;
    expect(is_placed && end <= module.bytes_of_space(buffer.space), "b{} is misplaced", ranges[n].buffer);
    if (n + 1 == ranges.size()) break;
    const Buffer& next = module.buffers[ranges[n + 1].buffer];
    const bool lie_apart = next.space != buffer.space || end <= next.location;
    const bool take_turns = next.location == buffer.location && ranges[n].last < ranges[n + 1].first;
    expect(lie_apart || take_turns, "b{} and b{} overlap", ranges[n].buffer, ranges[n + 1].buffer);
  }
}

void verify_llvm(const Compilation& c) {
  const auto context = owned(LLVMContextCreate(), LLVMContextDispose);
  const auto module = parse_llvm(context.get(), c.llvm_ir + "declare void @barrier()\n");
  char* message = nullptr;
  const bool is_broken = LLVMVerifyModule(module.get(), LLVMReturnStatusAction, &message) != 0;
  const std::string faults = take_message(message);
  if (is_broken) llvm_failed(faults);
}

}  // namespace weft::compile
