#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

namespace weft {

/// A text file that grows a line at a time, so that a run that is stopped at any moment loses no finished work.
class Ledger {
 public:
  /// Refuses a file that begins with another header. Drops a last line that was cut short. Creates nothing yet.
  Ledger(std::filesystem::path path, std::string header);

  /// What it held when it was opened, after the header.
  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }
  void append(const std::string& line);

 private:
  std::filesystem::path path_;
  std::string header_;  // empty once it is in the file
  std::vector<std::string> lines_;
  std::ofstream file_;
};

}  // namespace weft
