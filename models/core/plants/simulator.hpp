#pragma once

#include <filesystem>
#include <mutex>

#include "weft/models/core/plants/plant.hpp"
#include "weft/models/io/ledger.hpp"

namespace weft {

class Pool;

/// A program of the user's that reads a design from each line of its input, and answers with a line of responses. Both
/// are numbers between commas, with no header. A design fails if the program answers NaN, crashes or hangs.
struct Simulator {
  /// It changes with the command, and with the program or script in it.
  [[nodiscard]] std::string fingerprint() const;
  /// All plants of this object and its copies share the running programs, which start when they are first needed.
  [[nodiscard]] Plant as_plant(std::string name, std::vector<std::string> inputs,
                               std::vector<std::string> outputs) const;

  /// As in `Plant`, for all its plants.
  void confirm() const;
  /// The latest design with its outcome, as numbers between commas; empty before the first.
  [[nodiscard]] std::string last_result() const;
  /// Simulates a few of such results again, and refuses them, as those of `source`, if they come out otherwise.
  void spot_check(const std::vector<std::string>& results, const std::filesystem::path& source) const;

  /// For /bin/sh. Each copy finds its number in WEFT_COPY.
  std::string command;
  /// 0 for one on each core.
  std::size_t copies = 1;
  /// Seconds for one design. By default 600 until the first answer. Then it is 30, or 120 for a copy that has just
  /// started, or twenty times the slowest so far if that is more.
  std::optional<double> timeout;
  /// It fails rather than simulate more designs than this. One that is asked again, as a check, does not count.
  std::optional<std::size_t> most_calls;
  /// A CSV file to which each result is appended as it comes.
  std::filesystem::path log;
  /// Takes the results that `log` holds already, after a spot check. Otherwise they are set aside.
  bool resumes = false;
  /// False confirms each batch of designs before it gives their outcomes.
  bool stays_running = true;
  std::size_t first_copy = 0;
  NoteTaker note;

  struct Running {
    std::mutex mutex;
    std::shared_ptr<Pool> pool;
  };
  std::shared_ptr<Running> running = std::make_shared<Running>();
};

}  // namespace weft
