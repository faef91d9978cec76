#include <boost/algorithm/string/replace.hpp>

#include "shell.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// The rest of the first block of `page` that begins with these words.
std::string quoted_block(const std::string& page, const std::string& opening) {
  const std::size_t found = page.find("```" + opening + "\n");
  REQUIRE_MESSAGE(found != std::string::npos, "no block of " << opening);
  const std::size_t begin = page.find('\n', found) + 1;
  return page.substr(begin, page.find("```", begin) - begin);
}

/// Whether `quote` is `dump`, where a line of three dots stands for any lines.
bool is_quote_of(std::string quote, const std::string& dump) {
  boost::replace_all(quote, "*", "<star>");
  boost::replace_all(quote, "...\n", "*");
  return matches(quote, boost::replace_all_copy(dump, "*", "<star>"));
}

}  // namespace

TEST_CASE("the page on the architecture quotes what each pass makes of its model") {
  const std::string page = read_bytes(example("../../docs/architecture.md"));
  const Shell shell;
  const ModelFile file(shell.folder.write("lag.toml", quoted_block(page, "toml")));
  const auto check_quote = [&](const std::string& label, const Program& program, const Plan& plan,
                               const std::string& pass) {
    const std::string dump = dump_pass(program, plan, pass, {.lanes = 4});
    CHECK_MESSAGE(is_quote_of(quoted_block(page, "text " + label + " " + pass), dump), pass << " gives\n" << dump);
  };
  for (const std::string& pass : pass_names())
    check_quote("prediction", {file.learner().model().outputs()}, Plan::stream(), pass);
  check_quote("training", {.updates = descend(differentiate(file.steps()[0].loss), Sgd{})},
              {.window = 10, .longest = 10}, "fuse");
}

}  // namespace weft::test
