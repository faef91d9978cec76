#include <sstream>

#include <boost/algorithm/string/replace.hpp>

#include "shell.hpp"
#include "weft/models/io/files.hpp"

namespace weft::test {
namespace {

/// Runs a page's `weft` and `cc` commands in order. A block of TOML or C whose first line is a comment with a file's
/// name is written to that file first. Returns the number of commands.
std::size_t follow(const std::filesystem::path& page) {
  const Shell shell;
  std::istringstream lines(boost::replace_all_copy(read_bytes(page), "\\\n", ""));
  std::size_t commands = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line != "```sh" && line != "```toml" && line != "```c") continue;
    const bool is_shell = line == "```sh";
    std::string block;
    while (std::getline(lines, line) && line != "```") {
      block += line + '\n';
      if (line.starts_with("tools/run ")) line.replace(0, 9, "weft");
      if (!is_shell || !(line.starts_with("weft ") || line.starts_with("cc ")) ||
          line.find("cuda") != std::string::npos)
        continue;
      if (line.starts_with("weft study")) line += " --seeds 1";
      const auto result = shell.run(line.substr(0, line.find("| dot")));
      CHECK_MESSAGE(result.status == 0, page.filename() << ": " << line << "\n" << result.err);
      ++commands;
    }
    std::string mark;
    std::string name;
    std::istringstream(block) >> mark >> name;
    if (name.ends_with(".toml") || name.ends_with(".c")) shell.folder.write(name, block);
  }
  return commands;
}

}  // namespace

TEST_CASE("the commands that the manual shows work") {
  std::size_t commands = follow(example("../../README.md"));
  for (const auto& page : std::filesystem::directory_iterator(example("../../docs"))) {
    if (page.path().extension() == ".md" && (WEFT_WITH_ONNX || page.path().stem() != "onnx")) commands += follow(page);
  }
  CHECK(commands > 20);
}

TEST_CASE("each command's help has an example, and the manual lists it") {
  const Shell shell;
  const std::string manual = read_bytes(example("../../docs/commands.md"));
  std::istringstream names(shell.run(R"(weft --help | sed -n '/^Subcommands/I,$s/^  \([a-z]*\) .*/\1/p')").out);
  std::size_t commands = 0;
  for (std::string name; names >> name; ++commands) {
    CHECK_CONTAINS(shell.weft(name + " --help").out, "Example:\n  weft " + name);
    CHECK_CONTAINS(manual, "| `" + name + " ");
  }
  CHECK(commands > 10);
}

}  // namespace weft::test
