#include <cmath>
#include <future>

#include <fmt/core.h>

#include "shell.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// A shell loop over the designs "a,b".
std::string answering(const std::string& body) { return "while IFS=, read a b; do " + body + "; done"; }

Numbers simulate(const Simulator& simulator, const Numbers& designs) {
  const Plant plant = simulator.as_plant("p", {"a", "b"}, {"sum"});
  Numbers outcomes = plant.simulate(designs);
  plant.confirm();
  return outcomes;
}

const std::string adding = answering("echo $((a + b))");
const Numbers three{1, 2, 3, 4, 5, 6};

}  // namespace

TEST_CASE("copies of a simulator share the designs, stay alive between batches, and answer in order") {
  const Plant plant = Simulator{answering("n=$((n + 1)); sleep 0.1; echo $((a + b)) $WEFT_COPY $n"), 2}.as_plant(
      "p", {"a", "b"}, {"sum", "copy", "n"});
  const Numbers first = plant.simulate(Numbers{1, 2, 3, 4});
  CHECK(first == Numbers{3, first[1], 1, 7, 1 - first[1], 1});
  CHECK(plant.simulate(Numbers{5, 6}) == Numbers{11, 0, 2});
}

TEST_CASE("the plants of a simulator share one copy, from any thread") {
  const Simulator simulator{answering("n=$((n + 1)); echo $n")};
  const auto count = [&] { return simulator.as_plant("p", {"a", "b"}, {"n"}).simulate(three).back(); };
  std::future<double> other = std::async(std::launch::async, count);
  const double own = count();
  CHECK(own + other.get() == 3 + 6);
}

TEST_CASE("the fault of a simulator that never works is named, with the design and without the command") {
  const auto fault = [](const std::string& command) {
    const std::string text = error_of([&] { simulate({"KEY=secret; " + command, 1, 0.2}, {1, 2}); });
    CHECK(text.find("secret") == std::string::npos);
    return text;
  };
  CHECK_CONTAINS(fault("exit 7"), "ended with exit status 7 for the design a = 1, b = 2");
  CHECK_CONTAINS(fault("kill -9 $$"), "ended with signal 9 for the design a = 1, b = 2");
  CHECK_CONTAINS(fault("no-such-solver 2>&-"), "the shell cannot find or run its command");
  CHECK_CONTAINS(fault("cat >/dev/null; exit"), "gave no answer in time for the design a = 1");
  CHECK_CONTAINS(fault("cut -d, -f1 | sort"), "it buffers its output");
  CHECK_CONTAINS(fault(answering("echo nan")), "failed for every design; first it printed 'nan'");
  CHECK_CONTAINS(fault(answering("echo 1,2")), "one line of 1 numbers (sum)");
  CHECK_ERROR(simulate({"read line; echo 0"}, three), "it must go on answering");
  CHECK_ERROR(simulate({.command = adding, .most_calls = 2}, three), "more than the 2 plant calls");

  Random random(1);
  CHECK_ERROR(simulate({answering("echo nan")}, random_numbers(random, 200)), "each of its first 12 designs");
}

TEST_CASE("a design that fails is counted, and costs no other its result") {
  for (const std::string fault :
       {"echo -nan; continue", "echo inf; exit", "exit 1", "echo no mesh; exit 1", "sleep 60 & exit 1", "sleep 60"}) {
    INFO(fault);
    const Plant plant = Simulator{answering("if [ $a = 3 ]; then " + fault + "; fi; echo $((a + b))"), 1, 0.5}.as_plant(
        "p", {"a", "b"}, {"sum"});
    CHECK(difference(plant.simulate(three), {3, std::nan(""), 11}) == 0);
    CHECK(plant.failures() == 1);
  }
}

TEST_CASE("a design that fails is left out of a table, and has its neighbour's outcome in a loss") {
  const Plant plant(
      {.name = "root", .inputs = {"a"}, .outputs = {"r"}, .simulate = [](auto a, auto r) { r[0] = std::sqrt(a[0]); }});
  CHECK(plant.complete(Table({{"a", Numbers{9, -1, 4}}})).column("r").numbers() == Numbers{3, 2});
  Graph graph(float64);
  check_value(plant(graph.input("a", 1)), {.inputs = {{"a", {16, -5}}}}, {4, 2});
}

TEST_CASE("a line too many voids the results of its copy, whenever it comes") {
  for (const std::string& command : {
           answering("[ $a = 3 ] && echo 0 && sleep 0.05; sleep 0.02; echo $((a + b))"),
           answering("[ $a = 5 ] && echo 0 && sleep 0.2; echo $((a + b))"),
           adding + "; echo 0",
           // The line that the crash leaves out makes up for the one too many.
           answering("n=$((n + 1)); [ $a = 1 ] && [ ! -e $ONCE ] && : >$ONCE && echo 0 && sleep 0.1; "
                     "[ $a = 3 ] && exit 1; echo $((a + b))"),
       }) {
    INFO(command);
    const Folder folder;
    const std::filesystem::path log = folder.write("log.csv", "a,b,sum\n7,8,15\n");
    CHECK_ERROR(
        simulate(
            {.command = fmt::format("ONCE={}; {}", (folder / "once").string(), command), .log = log, .resumes = true},
            three),
        "a line too many");
    CHECK(read_bytes(log) == "a,b,sum\n7,8,15\n");
  }
}

TEST_CASE("when one copy has printed a line too many, the others are heard out too") {
  const Folder folder;
  const std::string command = "echo 0; " + answering("sleep 0.1; echo $((a + b))");
  CHECK_ERROR(simulate({.command = command, .copies = 3, .log = folder / "log.csv"}, three), "a line too many");
  CHECK(read_bytes(folder / "log.csv") == "a,b,sum\n");
}

TEST_CASE("a simulator that stops working ends the run, and keeps its results") {
  const Folder folder;
  const std::string command =
      answering(fmt::format("[ $a = 5 ] && : >{0}; [ -e {0} ] && exit 1; echo $((a + b))", (folder / "down").string()));
  CHECK_ERROR(simulate({.command = command, .log = folder / "log.csv"}, three), "has stopped working");
  CHECK(read_bytes(folder / "log.csv") == "a,b,sum\n1,2,3\n3,4,7\n");
}

TEST_CASE("an old log is used only on request, after a spot check, and is never destroyed") {
  const Folder folder;
  std::string old = "a,b,sum\n";
  for (int a = 0; a < 20; ++a) old += fmt::format("{},2,{}\n", a, a + 2);
  const std::filesystem::path log = folder.write("log.csv", old + "5,6,1");  // whose last line was cut
  const std::string but_for_one = answering("[ $a = 1 ] && a=100; echo $((a + b))");

  CHECK(simulate({.command = but_for_one, .log = log, .resumes = true}, three) == Numbers{3, 7, 11});
  old += "3,4,7\n5,6,11\n";
  CHECK_ERROR(simulate({.command = answering("echo $((a * b))"), .log = log, .resumes = true}, three),
              "no longer gives the results");
  CHECK(simulate({.command = but_for_one, .log = log}, three) == Numbers{102, 7, 11});
  CHECK(simulate({.command = adding, .log = log}, three) == Numbers{3, 7, 11});
  CHECK(read_bytes(folder / "log.csv.old") == old);
  CHECK(read_table(folder.write("second.csv", read_bytes(folder / "log.csv.old2"))).column("sum").number(0) == 102);

  const std::string noisy = answering("n=$((n + 1)); echo $((a + b)).0$n");
  CHECK(simulate({.command = noisy, .log = log, .resumes = true}, three) == Numbers{3, 7, 11});
  CHECK_ERROR(simulate({.command = "true", .log = folder.write("other.csv", "x,y\n1,2\n"), .resumes = true}, three),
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
