#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace weft {

/// The latest state of each stage of a run, under a fingerprint of all that decides its result. To resume, do the same
/// work again with the same checkpoint: each stage skips to where it had got to, and ends with the same bits. A stage
/// whose model, data or settings have changed finds nothing, and starts afresh. Any thread may call any method.
class Checkpoint {
 public:
  /// With `resume`, takes what `path` holds, if it exists. The file is written every `seconds_apart`.
  Checkpoint(std::filesystem::path path, bool resume, double seconds_apart = 30);

  [[nodiscard]] std::optional<std::vector<double>> find(const std::string& fingerprint);
  void keep(const std::string& fingerprint, std::vector<double> state);
  /// Writes the file now, unless there is nothing to keep.
  void save();
  /// Removes the file, once the run's result is safe. Returns false, and keeps it, if it is that of another run.
  bool discard();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// How many stages have gone on from the file.
  [[nodiscard]] std::size_t resumed() const;

 private:
  void write();

  std::filesystem::path path_;
  std::chrono::duration<double> apart_;
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<double>> loaded_;
  std::map<std::string, std::vector<double>> states_;
  std::size_t resumed_ = 0;
  std::chrono::steady_clock::time_point written_at_ = std::chrono::steady_clock::now();
};

}  // namespace weft
