#include "weft/models/spec/writing.hpp"

#include <nlohmann/json.hpp>

namespace weft {

// JSON's strings are TOML too, but for the character DEL.
std::string toml_of(const std::string& text) {
  std::string quoted = nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  for (std::size_t at = 0; (at = quoted.find('\x7f')) != std::string::npos;) quoted.replace(at, 1, "\\u007f");
  return quoted;
}

std::string toml_of(const std::vector<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ", ") + toml_of(text);
  return "[" + list + "]";
}

std::string toml_of(const DataFile& file) {
  std::string lines = "file = " + toml_of(file.path) + "\n";
  for (const auto& [key, values] : file.format) {
    lines += key + " = " + (values.size() == 1 ? toml_of(values[0]) : toml_of(values)) + "\n";
  }
  return lines;
}

}  // namespace weft
