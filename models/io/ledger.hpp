#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <vector>

#include "weft/models/io/path_lock.hpp"

namespace weft {

/// Hears what the user should know, as it happens.
using NoteTaker = std::function<void(const std::string&)>;

/// If there is a file at `path`, renames it to the first of PATH.old, PATH.old2, ... that is free, and says so.
void set_aside(const std::filesystem::path& path, const NoteTaker& note);

/// A text file that grows a line at a time, so that a run that is stopped at any moment loses no finished work.
class Ledger {
 public:
  /// With `resumes`, it takes up the file that is there: it refuses one that begins with another header, and drops a
  /// last line that was cut short. Otherwise that file is set aside. Creates nothing yet.
  Ledger(std::filesystem::path path, std::string header, bool resumes, const NoteTaker& note = {});

  /// What it held when it was opened, after the header.
  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }
  void append(const std::string& line);
  /// Takes out lines that have been appended since it was opened.
  void retract(const std::vector<std::string>& lines);

 private:
  std::filesystem::path path_;
  PathLock lock_;
  std::string header_;  // empty once it is in the file
  std::vector<std::string> lines_;
  std::ofstream file_;
};

}  // namespace weft
