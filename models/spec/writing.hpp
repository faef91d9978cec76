#pragma once

#include <map>
#include <string>
#include <vector>

// For the commands that write model files.

namespace weft {

/// How a model file is to name its table.
struct DataFile {
  /// Relative to the model file.
  std::string path = "data.csv";
  /// Values for `TableFormat::set`, by key.
  std::map<std::string, std::vector<std::string>> format;
  /// Where the model file would lie. It names it in messages.
  std::string model_file = "the chosen model file";
};

std::string toml_of(const std::string& text);
std::string toml_of(const std::vector<std::string>& texts);
/// Lines for [data].
std::string toml_of(const DataFile& file);

}  // namespace weft
