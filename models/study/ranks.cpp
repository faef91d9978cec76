#include "weft/models/study/ranks.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "weft/graph/error.hpp"

#ifdef WEFT_WITH_MPI
#include <mpi.h>
#endif

namespace weft {
namespace {

#ifdef WEFT_WITH_MPI
/// An error in any call ends the whole job, as MPI does by default.
class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    if (granted < MPI_THREAD_SERIALIZED) throw Failure("this MPI cannot be called from threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &own_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;
  // After an error the others would never come to join in. Leaving without it has the launcher stop them.
  ~MpiRanks() override {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  [[nodiscard]] std::size_t own() const override { return static_cast<std::size_t>(own_); }
  [[nodiscard]] std::size_t count() const override { return static_cast<std::size_t>(count_); }

  void send(const Letter& letter) override {
    MPI_Send(letter.text.data(), static_cast<int>(letter.text.size()), MPI_CHAR, static_cast<int>(letter.rank), 0,
             MPI_COMM_WORLD);
  }

  std::optional<Letter> receive() override {
    int has_come = 0;
    int size = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
    if (has_come == 0) return std::nullopt;
    MPI_Get_count(&status, MPI_CHAR, &size);
    Letter letter{static_cast<std::size_t>(status.MPI_SOURCE), std::string(static_cast<std::size_t>(size), '\0')};
    MPI_Recv(letter.text.data(), size, MPI_CHAR, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return letter;
  }

 private:
  int own_ = 0;
  int count_ = 1;
};
#endif

/// Starting MPI takes a good part of a second, so it is left alone unless a launcher says that there are others.
bool has_company() {
  return std::ranges::any_of(
      std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, [](const char* name) {
        const char* size = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Weft never sets the environment
        return size != nullptr && std::string_view(size) != "1";
      });
}

}  // namespace

std::unique_ptr<Ranks> Ranks::of_launcher() {
  if (!has_company()) return nullptr;
#ifdef WEFT_WITH_MPI
  auto ranks = std::make_unique<MpiRanks>();
  if (ranks->count() > 1) return ranks;
  throw Error("several copies were started, but MPI does not connect them", {}, "under Slurm, try srun --mpi=pmix");
#else
  throw Error("several copies were started, but this Weft was built without MPI", {}, "build it with -Dmpi=enabled");
#endif
}

}  // namespace weft
