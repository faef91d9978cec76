#include "shell.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <sys/wait.h>

#include "weft/models/io/files.hpp"

namespace weft::test {

Shell::Shell() { std::filesystem::create_directory_symlink(example(".."), folder / "models"); }

Shell::Result Shell::run(const std::string& command) const {
  const std::string line =
      fmt::format("cd '{}' && PATH='{}':$PATH && ({}\n) >out 2>err", (folder / "").string(), WEFT_BUILD_DIR, command);
  const int status = std::system(line.c_str());  // NOLINT(cert-env33-c,concurrency-mt-unsafe)
  return {WEXITSTATUS(status), read("out"), read("err")};
}

std::string Shell::read(const std::string& name) const { return read_bytes(folder / name); }

}  // namespace weft::test
