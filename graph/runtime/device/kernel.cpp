#include "weft/graph/runtime/device/kernel.hpp"

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/members.hpp"

namespace weft::device {
namespace {

Count members_per_block(Mapping mapping) { return mapping == Mapping::thread ? compile::warp_threads : 1; }

}  // namespace

compile::Compilation gpu_compilation(const Program& program, const Plan& plan, Mapping mapping, Count shared_bytes) {
  if (plan.streaming) throw Error("a GPU does not predict row by row", {}, "stream on the CPU");
  if (const Values plants = dependencies(program.roots(), Kind::plant); !plants.empty()) {
    throw Error(fmt::format("the plant '{}' cannot be called from a GPU", plants[0].op()->name), plants[0].place(),
                "train on the CPU");
  }
  GraphOptions options = program.graph().options();
  const Count members = compile::round_up(static_cast<Count>(options.members), members_per_block(mapping));
  // One lane, and room for a tile of four by four sums with its operands.
  const compile::Target target{
      .vector_bytes = 4, .registers = 21, .mapping = mapping, .ensemble = members, .shared_bytes = shared_bytes};
  compile::Compilation compilation(program, plan, target);

  options.members = 1;
  Graph single(options);
  compilation.program = program.with_roots(select_members(program.roots(), single, std::vector<std::size_t>{0}));
  for (Value& variable : compilation.variables) variable = single.find(Kind::variable, variable.name());
  return compilation;
}

Kernel::Kernel(compile::Compilation compiled)
    : members(compiled.target.ensemble),
      blocks(members / members_per_block(compiled.target.mapping)),
      lowered(std::move(compiled.lowered)),
      llvm_ir(std::move(compiled.llvm_ir)) {}

Mapping choose_mapping(const Program& program, const Plan& plan) {
  constexpr Count most_weight_bytes = Count{160} * 4;  // of a thread's 255 registers
  constexpr std::size_t most_elements = 8192;          // since each is unrolled
  // The steps of a record have to be indexed, and a large batch is better shared by a warp.
  if (plan.longest > 1 || static_cast<Count>(plan.batch) >= compile::warp_threads) return Mapping::block;
  Count weight_bytes = 0;
  std::size_t elements = 0;
  for (const Value& node : evaluation_order(program.roots())) {
    elements += node.width();
    if (node.op()->kind != Kind::variable || !variable_of(node).is_weight()) continue;
    weight_bytes += static_cast<Count>(node.width()) * bytes_of(compile::scalar_of(node.type().precision));
  }
  return weight_bytes <= most_weight_bytes && elements <= most_elements ? Mapping::thread : Mapping::block;
}

}  // namespace weft::device
