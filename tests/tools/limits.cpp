#include <fmt/core.h>

#include "shell.hpp"

namespace weft::test {

TEST_CASE("past a limit comes a refusal, within 1 GiB of memory and 10 s of the processor") {
  const Shell shell;
  // A sanitizer reserves terabytes of addresses, and is slow.
  const bool can_be_capped = shell.run("ulimit -v 1048576; weft --version").status == 0;
  const std::string cap = can_be_capped ? "ulimit -v 1048576; ulimit -t 10; " : "";
  const auto refusal = [&](const std::string& command) {
    const auto result = shell.run(cap + command);
    CHECK(result.status == 2);
    return result.err;
  };
  const auto write = [&](const std::string& top, const std::string& y, const std::string& rest = {}) {
    shell.folder.write(
        "m.toml", fmt::format("{}\n[data]\nfile = 'd.csv'\nsequence = true\n[net.f]\ny = '{}'\n[predict]\nb = 'f(a)'\n"
                              "[[stage]]\nloss = 'sse(f(a), b)'\n{}",
                              top, y, rest));
    return std::string("weft train m.toml -o m.weft --threads 1");
  };
  std::string rows = "a,b\n";
  for (int n = 0; n < 20'000; ++n) rows += fmt::format("{},1\n", n);
  shell.folder.write("d.csv", rows);
  std::string doubling;
  for (int n = 0; n < 60; ++n) doubling += fmt::format("[net.g{}]\ny = 'g{}(x) + g{}(x)'\n", n, n + 1, n + 1);

  CHECK_CONTAINS(refusal("truncate -s 9G big.csv; weft data big.csv"), "is larger than 8 GiB");
  CHECK_CONTAINS(refusal(write("", std::string(100'000, '(') + "x")), "nested more than 200 deep");
  CHECK_CONTAINS(refusal(write("", "sum(dense(x, 1e9))")), "more than 134217728 elements");
  CHECK_CONTAINS(refusal(write("members = 1000000", "sum(dense(x, 1000))")), "numbers over all members");
  CHECK_CONTAINS(refusal(write("members = 1e9", "dense(x, 1)")), "members must be from 1 to");
  CHECK_CONTAINS(refusal(write("", "dense(prev(x, 1e9), 1)")), "a delay must be from 1 to");
  CHECK_CONTAINS(refusal(write("", "g0(x)", doubling + "[net.g60]\ny = 'dense(x, 1)'")), "call its nets at most");
  CHECK_CONTAINS(refusal(write("", "sum(dense(dense(x, 1000), 1000))", "optimizer = 'lm'")),
                 "Levenberg-Marquardt would need");
  CHECK_CONTAINS(refusal(write("", "sum(prev(tanh(dense(x, 500000))))")), "GiB of working memory");
  write("", "dense(prev(x), 1)");
  CHECK_CONTAINS(refusal("weft graph m.toml --unroll 1000000000"), "nodes");
}

}  // namespace weft::test
