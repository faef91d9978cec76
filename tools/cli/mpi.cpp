#include "mpi.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

#include <unistd.h>

#include "weft/graph/ir/error.hpp"
#include "weft_features.hpp"

#if WEFT_WITH_MPI
#include <mpi.h>
#endif

namespace weft::cli {
namespace {

#if WEFT_WITH_MPI
/// An error in any call ends the whole job, as MPI does by default.
class MpiRanks final : public Ranks {
 public:
  MpiRanks(const std::string& command, std::size_t most) {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    if (granted < MPI_THREAD_SERIALIZED) throw Failure("this MPI cannot be called from threads");
    int everyone = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &everyone);
    if (everyone == 1) {
      throw Error("several copies were started, but MPI does not connect them", {},
                  "use the mpirun of the MPI that Weft was built with; under Slurm, try srun --mpi=pmix");
    }
    const std::uint64_t hash = std::hash<std::string>()(command);
    std::vector<std::uint64_t> hashes(static_cast<std::size_t>(everyone));
    MPI_Allgather(&hash, 1, MPI_UINT64_T, hashes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
    MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(std::ranges::find(hashes, hash) - hashes.begin()), 0, &peers_);
    MPI_Comm_rank(peers_, &own_);
    MPI_Comm_size(peers_, &count_);
    count_ = static_cast<int>(std::min(most, static_cast<std::size_t>(count_)));
  }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;
  // After an error the others would never come to join in. Leaving without it has the launcher stop them.
  ~MpiRanks() override {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  [[nodiscard]] std::size_t own() const override { return static_cast<std::size_t>(own_); }
  [[nodiscard]] std::size_t count() const override { return static_cast<std::size_t>(count_); }

  void send(const Message& message) override {
    MPI_Send(message.text.data(), static_cast<int>(message.text.size()), MPI_CHAR, static_cast<int>(message.rank), 0,
             peers_);
  }

  std::optional<Message> receive() override {
    int has_come = 0;
    int size = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, peers_, &has_come, &status);
    if (has_come == 0) return std::nullopt;
    MPI_Get_count(&status, MPI_CHAR, &size);
    Message message{static_cast<std::size_t>(status.MPI_SOURCE), std::string(static_cast<std::size_t>(size), '\0')};
    MPI_Recv(message.text.data(), size, MPI_CHAR, status.MPI_SOURCE, 0, peers_, MPI_STATUS_IGNORE);
    return message;
  }

 private:
  MPI_Comm peers_ = MPI_COMM_NULL;
  int own_ = 0;
  int count_ = 1;
};
#endif

const char* setting(const char* name) {
  return std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Weft never sets the environment
}

bool counts_several(const char* name) { return setting(name) != nullptr && std::string_view(setting(name)) != "1"; }

/// A script that the launcher has started has its rank in the environment already. The launcher itself has none.
bool is_within_script() {
  std::ifstream parent("/proc/" + std::to_string(getppid()) + "/environ");
  for (std::string entry; std::getline(parent, entry, '\0');) {
    for (const char* rank : {"OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK="}) {
      if (entry.starts_with(rank)) return true;
    }
  }
  return false;
}

/// A rank can start MPI only once, and then waits for all the others to do so. `mpirun` is meant for that, but `srun`
/// is as often used to run tasks that have nothing to do with each other.
bool should_start_mpi(bool shares_work) {
  const bool is_slurm = counts_several("SLURM_STEP_NUM_TASKS");
  if (counts_several("OMPI_COMM_WORLD_SIZE") || (counts_several("PMI_SIZE") && !is_slurm))
    return shares_work || !is_within_script();
  const bool offers_mpi = setting("PMIX_RANK") != nullptr || setting("PMI_RANK") != nullptr;
  return is_slurm && offers_mpi && !is_within_script();
}

}  // namespace

std::unique_ptr<Ranks> ranks_of_launcher([[maybe_unused]] const std::string& command, bool shares_work,
                                         [[maybe_unused]] std::size_t most) {
  if (!should_start_mpi(shares_work)) return nullptr;
#if WEFT_WITH_MPI
  return std::make_unique<MpiRanks>(command, most);
#else
  if (!shares_work) return nullptr;
  throw missing_feature("sharing the work among several copies", "mpi");
#endif
}

}  // namespace weft::cli
