#include <fmt/core.h>

#include "shell.hpp"
#include "weft/models/data/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// A shell loop over the designs "a,b".
std::string answering(const std::string& body) { return "while IFS=, read a b; do " + body + "; done"; }

Numbers simulate(const Simulator& simulator, const Numbers& designs) {
  return simulator.as_plant("p", {"a", "b"}, {"sum"}).simulate(designs);
}

}  // namespace

TEST_CASE("copies of a simulator share the designs, stay alive between batches, and answer in order") {
  const Plant plant = Simulator{answering("n=$((n + 1)); echo $((a + b)) $WEFT_COPY $n"), 2}.as_plant(
      "p", {"a", "b"}, {"sum", "copy", "n"});
  CHECK(plant.simulate(Numbers{1, 2, 3, 4}) == Numbers{3, 0, 1, 7, 1, 1});
  CHECK(plant.simulate(Numbers{5, 6}) == Numbers{11, 0, 2});
}

TEST_CASE("a simulator's fault is named, with the design") {
  const auto fault = [](const std::string& command) {
    return error_of([&] { simulate({command, 1, 0.3}, {1, 2, 3, 4}); });
  };
  CHECK_CONTAINS(fault(answering("[ $a = 3 ] && exit 7; echo 0")),
                 "ended with exit status 7 for the design a = 3, b = 4");
  CHECK_CONTAINS(fault("kill -9 $$"), "ended with signal 9 for the design a = 1, b = 2");
  CHECK_CONTAINS(fault("sleep 60"), "gave no answer within 0.3 s for the design a = 1");
  CHECK_CONTAINS(fault("cut -d, -f1 | sort"), "it buffers its output");
  CHECK_CONTAINS(fault(answering("echo converged")), "printed 'converged' for the design a = 1");
  CHECK_CONTAINS(fault(answering("echo nan")), "printed 'nan'");
  CHECK_CONTAINS(fault(answering("echo 1,2")), "one line of 1 finite numbers (sum)");
  CHECK_CONTAINS(fault(answering("printf '1\\n2\\n'")), "printed a second line");
  CHECK_ERROR(simulate({.command = answering("echo 0"), .most_calls = 1}, {1, 2, 3, 4}), "more than the 1 plant calls");
}

TEST_CASE("no simulation is repeated after a crash, even if the log's last line was cut") {
  const Folder folder;
  const std::filesystem::path log = folder / "log.csv";
  CHECK_ERROR(simulate({.command = answering("[ $a = 5 ] && exit; echo $((a + b))"), .copies = 1, .log = log},
                       {1, 2, 3, 4, 5, 6}),
              "ended");
  CHECK(read_bytes(log) == "a,b,sum\n1,2,3\n3,4,7\n");
  folder.write("log.csv", read_bytes(log) + "5,6,1");
  CHECK(simulate({.command = answering("echo -1"), .log = log}, {1, 2, 3, 4, 5, 6}) == Numbers{3, 7, -1});
  CHECK(read_table(log).column("sum").numbers() == Numbers{3, 7, -1});
  CHECK_ERROR(simulate({.command = "true", .log = folder.write("other.csv", "x,y\n1,2\n")}, {1, 2}),
              "results of other work");
}

TEST_CASE("a simulator's fingerprint follows its script, and not its other files") {
  const Folder folder;
  const Simulator simulator{
      fmt::format("python3 {} {}", folder.write("s.py", "1").string(), folder.write("calls.txt", "1").string())};
  const std::string first = simulator.fingerprint();
  folder.write("calls.txt", "2");
  CHECK(simulator.fingerprint() == first);
  folder.write("s.py", "2");
  CHECK(simulator.fingerprint() != first);
}

TEST_CASE("train takes an outside simulator, which a model file alone cannot start") {
  const Shell shell;
  shell.folder.write("m.toml", R"~(
    data = { plant = "copy", rows = 40 }
    plant.copy = { input = "a", output = "r" }
    net.inverse.y = "dense(x, 1)"
    predict.a = "inverse(r)"
    stage = [{ loss = "mse(distal(copy(inverse(r)), inverse(r)), r)", rate = 0.1, epochs = 100 }])~");
  CHECK_CONTAINS(shell.weft("train m.toml -o m.weft").err, "give --plant copy='COMMAND'");
  CHECK(shell.weft("train m.toml -o m.weft --plant copy=cat --json").json()["training"]["plant"]["rmse"] < 1e-3);
}

}  // namespace weft::test
