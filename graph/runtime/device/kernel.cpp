#include "weft/graph/runtime/device/kernel.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/compile/emit/arena.hpp"
#include "weft/graph/compile/print/llvm_ir.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/members.hpp"

namespace weft::device {
namespace {

using compile::Buffer;
using compile::Space;

Count members_per_block(Mapping mapping) { return mapping == Mapping::thread ? compile::warp_threads : 1; }

void require_support(const Program& program, const Plan& plan) {
  if (plan.streaming) throw Error("a GPU does not predict row by row", {}, "stream on the CPU");
  if (const Values plants = dependencies(program.roots(), Kind::plant); !plants.empty()) {
    throw Error(fmt::format("the plant '{}' cannot be called from a GPU", plants[0].op()->name), plants[0].place(),
                "train on the CPU");
  }
}

compile::Lowered lower_one_member(const Program& program, const Values& inputs, Values variables, const Plan& plan,
                                  const compile::Target& target) {
  GraphOptions options = program.graph().options();
  options.members = 1;
  Graph single(options);
  const Program own = program.with_roots(select_members(program.roots(), single, std::vector<std::size_t>{0}));
  for (Value& variable : variables) variable = single.find(Kind::variable, variable.name());
  return compile::lower(own, inputs, variables, plan, target);
}

/// Moves the largest buffers out of shared memory until the rest fit, and returns the bytes that those take.
Count fit_shared_memory(compile::Module& module, Count most_bytes) {
  const auto shared_size = [](const Buffer& buffer) { return buffer.space == Space::shared ? buffer.size : 0; };
  while (true) {
    if (const Count bytes = plan_space(module, Space::shared, true); bytes <= most_bytes) return bytes;
    const Count largest = shared_size(std::ranges::max(module.buffers, {}, shared_size));
    for (Buffer& buffer : module.buffers) {
      if (shared_size(buffer) < largest) continue;
      buffer.space = module.mapping == Mapping::thread ? Space::registers : Space::arena;
      buffer.copies = 1;
    }
  }
}

}  // namespace

Kernel::Kernel(const Program& program, const Values& inputs, const Values& variables, const Plan& plan, Mapping mapping,
               Count most_shared_bytes)
    : members(compile::round_up(static_cast<Count>(program.graph().options().members), members_per_block(mapping))),
      blocks(members / members_per_block(mapping)) {
  require_support(program, plan);
  // One lane, and room for a tile of four by four sums with its operands.
  const compile::Target target{.vector_bytes = 4, .registers = 21, .mapping = mapping, .ensemble = members};
  lowered = lower_one_member(program, inputs, variables, plan, target);
  remove_dead_code(lowered.module);
  state_bytes = plan_space(lowered.module, Space::state, true);
  shared_bytes = fit_shared_memory(lowered.module, most_shared_bytes);
  plan_arena(lowered.module, true);
  llvm_ir = print_llvm(lowered.module);
}

Mapping choose_mapping(const Program& program, const Plan& plan) {
  constexpr Count most_weight_bytes = Count{160} * 4;  // of a thread's 255 registers
  constexpr std::size_t most_elements = 8192;          // since each is unrolled
  // The steps of a record have to be indexed, and a large batch is better shared by a warp.
  if (plan.longest > 1 || static_cast<Count>(plan.batch) >= compile::warp_threads) return Mapping::block;
  Count weight_bytes = 0;
  std::size_t elements = 0;
  for (const Value& node : evaluation_order(program.roots())) {
    elements += node.width();
    if (node.op()->kind != Kind::variable || node.graph().variable(node.name()).role == Variable::Role::state) continue;
    weight_bytes += static_cast<Count>(node.width()) * bytes_of(compile::scalar_of(node.type().precision));
  }
  return weight_bytes <= most_weight_bytes && elements <= most_elements ? Mapping::thread : Mapping::block;
}

}  // namespace weft::device
