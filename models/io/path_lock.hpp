#pragma once

#include <filesystem>

namespace weft {

/// The sole right, on this machine, to write to a path. It ends with the object or its process, however that dies, and
/// puts nothing on the disk.
class PathLock {
 public:
  /// Refuses a path that another holds.
  explicit PathLock(const std::filesystem::path& path);
  PathLock(const PathLock&) = delete;
  PathLock& operator=(const PathLock&) = delete;
  ~PathLock();

 private:
  int socket_ = -1;
};

}  // namespace weft
