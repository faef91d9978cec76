// What stands between a command and other processes: signals, MPI's ranks, and other runs with the same outputs.

#include <list>
#include <set>

#include <fmt/format.h>

#include "command.hpp"
#include "mpi.hpp"
#include "output.hpp"
#include "signals.hpp"
#include "weft/models/io/path_lock.hpp"

namespace weft::cli {

void launch(Command& command, Invocation invocation) {
  auto [paths, simulators, most_ranks] = command.footprint();
  std::erase(paths, "");
  std::erase(simulators, "");
  std::set<std::filesystem::path> outputs;
  for (const std::string& path : paths)
    outputs.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path)));

  const bool shares_work = most_ranks > 0;
  std::unique_ptr<Ranks> ranks;
  if (shares_work || !outputs.empty() || !simulators.empty()) {
    const std::string identity = fmt::format("{} {} {}", std::filesystem::current_path().string(),
                                             invocation.command_line, fmt::join(simulators, " "));
    ranks = ranks_of_launcher(identity, shares_work, shares_work ? most_ranks : 1);
  }
  if (ranks && ranks->own() >= ranks->count()) {
    if (ranks->own() > ranks->count()) return;
    return note(shares_work ? "each rank needs a copy of the simulator, so those beyond --plant-copies are idle"
                            : "only search and study share their work, so all ranks but the first are idle");
  }
  if (!shares_work) ranks.reset();
  invocation.ranks = ranks.get();

  if (ranks && ranks->own() > 0) outputs.clear();
  const std::list<PathLock> locks(outputs.begin(), outputs.end());
  watch_for_signals();
  command.run(invocation);
}

}  // namespace weft::cli
