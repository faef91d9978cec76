// What stands between a command and other processes: signals, MPI's ranks, and other runs with the same outputs.

#include <list>
#include <set>

#include <fmt/format.h>

#include "commands.hpp"
#include "mpi.hpp"
#include "output.hpp"
#include "signals.hpp"
#include "weft/models/io/path_lock.hpp"

namespace weft::cli {
namespace {

/// One rank does the work of a command that cannot share it. Where it can, each rank needs a simulator of its own.
std::size_t most_ranks(const Arguments& arguments, bool shares_work) {
  if (!shares_work) return 1;
  const std::size_t copies = arguments.plants.empty() ? 0 : arguments.plant_copies;
  return copies == 0 ? SIZE_MAX : copies;
}

std::string identity_of(const Arguments& arguments) {
  return fmt::format("{} {} {} {}", std::filesystem::current_path().string(), arguments.command_line, arguments.plant,
                     fmt::join(arguments.plants, " "));
}

}  // namespace

void launch(void (*command)(const Arguments&), Arguments arguments) {
  const bool shares_work = command == search || command == study;
  std::set<std::filesystem::path> outputs;
  for (const std::string& path : {arguments.output, arguments.report}) {
    if (!path.empty()) outputs.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path)));
  }
  const bool has_effects = !outputs.empty() || !arguments.plant.empty() || !arguments.plants.empty();
  std::unique_ptr<Ranks> ranks;
  if (shares_work || has_effects) {
    ranks = ranks_of_launcher(identity_of(arguments), shares_work, most_ranks(arguments, shares_work));
  }
  if (ranks && ranks->own() >= ranks->count()) {
    if (ranks->own() > ranks->count()) return;
    return note(shares_work ? "each rank needs a copy of the simulator, so those beyond --plant-copies are idle"
                            : "only search and study share their work, so all ranks but the first are idle");
  }
  if (!shares_work) ranks.reset();
  arguments.ranks = ranks.get();

  if (ranks && ranks->own() > 0) outputs.clear();
  const std::list<PathLock> locks(outputs.begin(), outputs.end());
  watch_for_signals();
  command(arguments);
}

}  // namespace weft::cli
