#include "weft/graph/runtime/dump.hpp"

#include <algorithm>

#include "weft/graph/ir/names.hpp"
#include "weft/graph/runtime/device/kernel.hpp"
#include "weft/graph/runtime/native.hpp"

namespace weft {

std::vector<std::string> pass_names() {
  std::vector<std::string> names;
  for (const compile::Pass& pass : compile::passes()) names.emplace_back(pass.name);
  return names;
}

std::string dump_pass(const Program& program, const Plan& plan, const std::string& pass,
                      const ExecutorOptions& options) {
  if (std::ranges::count(pass_names(), pass) == 0) {
    throw Error("the compiler has no pass '" + pass + "'", {}, suggest(pass, pass_names()));
  }
  if (program.roots().empty()) throw Error("the program has no outputs and no updates");
  const Program complete = completed(program);
  compile::Compilation compilation =
      options.backend == Backend::cuda ? device::gpu_compilation(complete, plan, device::choose_mapping(complete, plan))
                                       : compile::Compilation(complete, plan, compile::target_for(options));
  return run_passes_up_to(pass, compilation).print(compilation);
}

}  // namespace weft
