#pragma once

#include <nlohmann/json.hpp>

#include "support.hpp"

namespace weft::test {

/// Runs commands in a folder of their own, where `models` leads to the source tree's and `weft` is the one just built.
class Shell {
 public:
  struct Result {
    int status;
    std::string out;
    std::string err;
    [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
  };

  Shell();

  Result run(const std::string& command) const;                                         // NOLINT(*-nodiscard)
  Result weft(const std::string& arguments) const { return run("weft " + arguments); }  // NOLINT(*-nodiscard)
  [[nodiscard]] std::string read(const std::string& name) const;

  Folder folder;
};

}  // namespace weft::test
