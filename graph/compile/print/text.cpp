#include "weft/graph/compile/print/text.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "weft/graph/compile/emit/arena.hpp"
#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft::compile {
namespace {

using Words = std::vector<std::string>;

/// `names` has a word for each enumerator, in their order.
template <class Enum>
std::string word_for(Enum value, std::string_view names) {
  throw_if_cancelled();
  for (auto skipped = static_cast<std::size_t>(value); skipped > 0; --skipped) names.remove_prefix(names.find(' ') + 1);
  return std::string(names.substr(0, names.find(' ')));
}

std::string text_of(Dim dim) { return word_for(dim, "time row member i j k none"); }
std::string text_of(Scalar scalar) { return word_for(scalar, "bool i32 i64 f32 f64"); }

std::string text_of(Instruction instruction) {
  return word_for(instruction,
                  "copy add subtract multiply divide negate abs sqrt exp log tanh sigmoid sin cos atan pow less "
                  "less_equal equal select");
}

std::string text_of(Opcode opcode) {
  return word_for(opcode,
                  "nothing constant argument add subtract multiply divide negate abs copy_sign sqrt multiply_add less "
                  "less_equal equal not_equal any select shift_left shift_right convert reinterpret library broadcast "
                  "extract insert shuffle load store prefetch local get set loop end call_host poll");
}

std::string text_of(double number, Scalar scalar) {
  return scalar == Scalar::f32 ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
}

std::string text_of(const Type& type) {
  std::string text = text_of(scalar_of(type.precision)) + to_string(type.shape);
  if (overlap(type.axes, Axes::row)) text += " row";
  if (overlap(type.axes, Axes::time)) text += " time";
  if (overlap(type.axes, Axes::member)) text += " member";
  return text;
}

std::string text_of(const Value& node) {
  constexpr std::size_t most_elements = 4;
  const NodeAttributes attributes = node.attributes();
  Words elements;
  for (const double element : attributes.elements)
    elements.push_back(text_of(element, scalar_of(node.type().precision)));
  std::string text = fmt::format("%{} = {}", node.id(), node.op()->name);
  if (!elements.empty()) text += " " + listed(elements, most_elements);
  for (const Value& operand : node.operands()) text += fmt::format(" %{}", operand.id());
  if (!attributes.offsets.empty()) text += fmt::format(" at {}", fmt::join(attributes.offsets, ", "));
  if (node.delay() != 0) text += fmt::format(" by {}", node.delay());
  if (!node.name().empty()) text += fmt::format(" '{}'", node.name());
  return fmt::format("{} : {}\n", text, text_of(node.type()));
}

std::string text_of(const View& view) {
  if (view.constant) return text_of(*view.constant, view.scalar);
  Words terms;
  for (const Dim dim : all_dims) {
    const Count stride = view.stride[dim];
    if (stride != 0) terms.push_back(stride == 1 ? text_of(dim) : fmt::format("{} {}", stride, text_of(dim)));
  }
  if (view.offset != 0 || terms.empty()) terms.push_back(std::to_string(view.offset));
  const std::string shift = view.shift == 0 ? "" : fmt::format("@{:+}", view.shift);
  return fmt::format("t{}{}[{}]", view.tensor, shift, fmt::join(terms, " + "));
}

/// " for row < 8, i < 3" after the word "for", with a star on the dimension in the lanes. Empty if nothing loops.
std::string text_of_loops(const char* word, const Extents& extent, Dim lane) {
  Words loops;
  for (const Dim dim : all_dims) {
    if (extent[dim] > 1) loops.push_back(fmt::format("{}{} < {}", text_of(dim), dim == lane ? "*" : "", extent[dim]));
  }
  return loops.empty() ? "" : fmt::format(" {} {}", word, fmt::join(loops, ", "));
}

std::string text_of(const Task& task) {
  Words operands;
  for (const View& view : task.in) operands.push_back(text_of(view));
  const auto call = [&](const std::string& name) { return fmt::format("{}({})", name, fmt::join(operands, ", ")); };
  const Overloaded describe{
      [&](const MapTask& map) { return call(map.updates_variable ? "update" : text_of(map.instruction)); },
      [&](const ContractTask& sum) {
        return fmt::format("{}({}{})", word_for(sum.reduction, "sum max"), fmt::join(operands, " * "),
                           text_of_loops("over", sum.reduced, sum.across));
      },
      [&](const TransposeTask&) { return call("transpose"); },
      [&](const EmbedTask& embedding) {
        for (std::size_t n = 0; n < operands.size(); ++n)
          operands[n] += fmt::format(" at {}", embedding.pieces[n].first);
        return call("concat");
      },
      [&](const InputTask& input) { return fmt::format("input {}", input.port); },
      [&](const OutputTask&) { return operands[0]; },
      [&](const PlantTask& plant) { return call(plant.plant->name); },
      [&](const StepTask&) { return call("step"); },
      [&](const MaskTask&) { return call("mask"); },
  };
  const std::string result =
      task.is<OutputTask>() ? fmt::format("output {}", task.as<OutputTask>().port) : text_of(task.out);
  return fmt::format("{} {} {}{}\n", result, task.accumulates() ? "+=" : "=", std::visit(describe, task.payload),
                     text_of_loops("for", task.extent, task.lane));
}

/// Constants and arguments are written where they are used.
std::string text_of_operand(const Function& function, RegId id) {
  const Statement& s = function.body[static_cast<std::size_t>(id)];
  if (s.opcode == Opcode::argument) return word_for(Argument(s.immediate), "records thread threads member");
  if (s.opcode != Opcode::constant) return fmt::format("r{}", id);
  return is_float(s.type.scalar) ? text_of(std::bit_cast<double>(s.immediate), s.type.scalar)
                                 : std::to_string(s.immediate);
}

std::string text_of_statement(const Function& function, RegId id) {
  const Statement& s = function.body[static_cast<std::size_t>(id)];
  Words operands;
  for (const RegId operand : s.operands) {
    if (operand != no_reg) operands.push_back(text_of_operand(function, operand));
  }
  if (s.opcode == Opcode::loop) return fmt::format("for r{} < {}", id, operands[0]);
  if (s.is_load_or_store() || s.opcode == Opcode::prefetch) {
    if (s.operands[0] == no_reg)
      operands.insert(operands.begin(), std::to_string(s.immediate));
    else if (s.immediate != 0)
      operands[0] += fmt::format(" + {}", s.immediate);
    operands[0] = fmt::format("b{}[{}]", s.buffer, operands[0]);
  }
  if (s.opcode == Opcode::shuffle) operands.push_back(fmt::format("[{}]", fmt::join(s.lanes, " ")));
  if (s.opcode == Opcode::call_host) operands.push_back(std::to_string(s.immediate));
  const std::string name = s.opcode == Opcode::library ? library_name(Instruction(s.immediate)) : text_of(s.opcode);
  std::string text = fmt::format("{}{}{}", name, operands.empty() ? "" : " ", fmt::join(operands, ", "));
  if (!s.defines_register()) return text;
  return fmt::format("r{} = {} : {}{}", id, text, text_of(s.type.scalar),
                     s.type.lanes == 1 ? "" : fmt::format("x{}", s.type.lanes));
}

}  // namespace

std::string print_program(const Program& program) {
  std::string text;
  for (const Value& node : evaluation_order(program.roots())) text += text_of(node);
  for (const Value& output : program.outputs) text += fmt::format("output %{}\n", output.id());
  for (const auto& [variable, next] : program.updates)
    text += fmt::format("update %{} to %{}\n", variable.id(), next.id());
  return text;
}

std::string print_geometry(const Geometry& geometry) {
  const Geometry& g = geometry;
  return fmt::format(
      "runs on: {}\nblocks in a batch: {}\nrows in a block: {}\nsteps in a window: {}\nmembers: {}\npadding: {}\n"
      "lanes: {}, along {}\n",
      g.mapping == Mapping::cpu ? "the CPU"
                                : "a GPU, a " + word_for(g.mapping, "cpu thread block") + " for each member",
      g.blocks, g.rows, g.window, g.members * g.ensemble, g.masked ? "masked" : "none", g.lanes,
      g.preferred == Dim::none ? "each value's elements" : text_of(g.preferred) + "s");
}

std::string print_tasks(const TaskGraph& graph, const Values& variables) {
  std::string text;
  for (std::size_t slot = 0; slot < graph.bindings.size(); ++slot) {
    const std::string content = slot < variables.size() ? fmt::format("'{}'", variables[slot].name()) : "a constant";
    text += fmt::format("{} holds {}\n", text_of(graph.bindings[slot].view), content);
  }
  for (const Task& task : graph.tasks) text += text_of(task);
  return text;
}

std::string print_schedule(const TaskGraph& graph, const Schedule& schedule) {
  std::string text;
  for (const auto& [part, time, kernels] : schedule) {
    text += word_for(part, "setup prologue block epilogue");
    text +=
        time == Region::Time::once ? ":\n" : fmt::format(", {} in time:\n", word_for(time, "once forward backward"));
    for (const Kernel& kernel : kernels) {
      for (const TaskId id : kernel) text += (id == kernel[0] ? "  " : "    & ") + text_of(graph.tasks[id]);
    }
  }
  return text;
}

std::string print_loops(const Module& module) {
  std::string text;
  for (const Function& function : module.functions) {
    text += function.name + ":\n";
    std::size_t depth = 1;
    for (RegId id = 0; id < std::ssize(function.body); ++id) {
      const Opcode opcode = function.body[static_cast<std::size_t>(id)].opcode;
      if (opcode == Opcode::nothing || opcode == Opcode::constant || opcode == Opcode::argument) continue;
      if (opcode == Opcode::end)
        --depth;
      else
        text += std::string(2 * depth, ' ') + text_of_statement(function, id) + '\n';
      if (opcode == Opcode::loop) ++depth;
    }
  }
  return text;
}

std::string print_memory(const Module& module) {
  std::string text = fmt::format("arena: {} bytes\n", module.arena_bytes);
  if (module.mapping != Mapping::cpu)
    text += fmt::format("shared: {} bytes\nstate: {} bytes\n", module.shared_bytes, module.state_bytes);
  const auto add = [&](BufferId id, const std::string& lifetime) {
    const Buffer& buffer = module.buffers[id];
    const std::string place = buffer.space == Space::registers ? "" : fmt::format(" + {}", buffer.location);
    text += fmt::format("b{}: {} {} at {}{}, {}\n", id, buffer.size, text_of(buffer.scalar),
                        word_for(buffer.space, "arena registers shared state"), place, lifetime);
  };
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    if (module.buffers[id].memory == Memory::persistent) add(id, "persistent");
  }
  for (const Function& function : module.functions) {
    for (const auto& [first, last, id] : live_ranges(module, function))
      add(id, fmt::format("live from {} to {}", first, last));
  }
  return text;
}

}  // namespace weft::compile
