#include <fmt/core.h>

#include "shell.hpp"

namespace weft::test {
namespace {

/// A folder with m.toml, which learns the inverse of the plant `copy`, and a study of it.
class Bench : public Shell {
 public:
  Bench() {
    folder.write("m.toml", R"~(
      data = { plant = "copy", rows = 20 }
      let.rate = 0.1
      plant.copy = { input = "a", output = "r" }
      net.inverse.y = "dense(x, 1)"
      predict.a = "inverse(r)"
      stage = [{ loss = "mse(distal(copy(inverse(r)), inverse(r)), r)", rate = "rate", epochs = 3 }])~");
    folder.write("s.toml", "model = 'm.toml'\nseeds = 1\n[vary.rate]\nlow.let.rate = 0.01\nhigh.let.rate = 0.1");
    folder.write("t.csv", "r\n0.5\n0.25\n");
  }
};

const std::string mpirun =
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 mpirun -np 2 ";
const std::string search = "weft search m.toml --vary rate=0.1,0.2 --folds 2 ";

}  // namespace

TEST_CASE("invert finishes with a simulator that crashes, keeps away from there, and shows its command nowhere" *
          doctest::skip(!has_program("python3"))) {
  const Shell shell;
  const std::string plant =
      fmt::format(" --plant 'python3 {} crash KEY=hunter2'", test_case("simulators/simulator.py").string());
  const auto inverted = shell.weft(
      "invert --design a,b --response p,q --bounds a=1:2 --bounds b=1:2 --plant-calls 100 "
      "--effort 0.05 -o m.weft --report m.html --model-file m.toml --json" +
      plant);
  REQUIRE(inverted.status == 0);
  CHECK(inverted.json()["plant_failures"] > 0);
  CHECK_CONTAINS(inverted.err, "the simulator failed for");
  CHECK_CONTAINS(shell.read("m.html"), "--plant ...");
  CHECK(shell.run("grep -l hunter2 m.*").out.empty());
  CHECK(shell.weft("data m.toml").status == 0);

  shell.folder.write("t.csv", "p,q\n2,3.2\n3.85,5.8\n");
  const auto columns = shell.weft("predict m.weft t.csv --refine --json" + plant).json()["columns"];
  CHECK(columns["reached"] == Numbers{1, 0});
  CHECK(std::min(columns["a"][1].get<double>(), columns["b"][1].get<double>()) <= 1.9);
}

TEST_CASE("predict and eval go on past a design for which the simulator fails") {
  const Bench bench;
  bench.folder.write("m.toml", bench.read("m.toml") + R"~(
    net.same.y = "x"
    design.inverse = { input = "a", output = "r", forward = "same" })~");
  REQUIRE(bench.weft("train m.toml -o m.weft --plant copy=cat").status == 0);
  const std::string rest = " m.weft t.csv --json --plant 'read a; echo nan; cat'";
  const auto columns = bench.weft("predict --refine" + rest).json()["columns"];
  CHECK(columns["reached"] == Numbers{0, 1});
  CHECK(columns["r_achieved"][0].is_null());
  CHECK_CONTAINS(bench.weft("eval" + rest).err, "failed for 1 of 2 designs");
}

TEST_CASE("no command gives a result from a simulator that ends with a line too many") {
  const Bench bench;
  REQUIRE(bench.weft("train m.toml -o m.weft --plant copy=cat").status == 0);
  for (const std::string& command :
       {search + "-o new.weft --plant copy=", std::string("weft train m.toml -o new.weft --plant copy="),
        std::string("weft study s.toml --plant copy="), std::string("weft eval m.weft t.csv --plant ")}) {
    INFO(command);
    const auto result = bench.run(command + "'cat; echo 0'; ls new.weft");
    CHECK_CONTAINS(result.err, "a line too many");
    CHECK(result.out.empty());
  }
}

TEST_CASE("the results of a search on a simulator are used again only on request, and after a spot check") {
  const Bench bench;
  bench.folder.write("how", "cat");
  const std::string command = search + "-o m.weft --json --plant 'copy=. ./how' ";
  CHECK(bench.run(command).json()["reused"] == 0);
  CHECK(bench.run(command).json()["reused"] == 0);
  CHECK(bench.run(command + "--resume").json()["reused"] == 2);
  bench.folder.write("how", "while read a; do printf '%.3f\\n' $a; done");
  CHECK_CONTAINS(bench.run(command + "--resume").err, "no longer gives the results");
}

TEST_CASE("a simulator and its children get SIGTERM and time to tidy up, and none outlives Weft") {
  const Bench bench;
  REQUIRE(bench.weft("train m.toml -o m.weft --plant copy=cat").status == 0);
  // Each holds the pipe to `cat` open for as long as it lives. The child has left the group.
  bench.folder.write("slow.sh", R"(
    setsid sh -c 'trap "$DEAF" TERM; echo >ready; sleep 100; :' &
    trap 'sleep 0.2; echo tidied; echo tidied >&2; exit' TERM
    until [ -e ready ]; do sleep 0.01; done; echo >started
    sleep 100 & wait; echo outlived >&2)");
  for (const auto& [signal, on_term] : {std::pair("HUP", "-"), {"KILL", ""}}) {
    INFO(std::string(signal));
    const auto result =
        bench.run(fmt::format("rm -f ready started; {{ DEAF={} weft eval m.weft t.csv --plant 'exec sh slow.sh' & "
                              "until [ -e started ]; do sleep 0.01; done; kill -{} $!; }} 2>&1 | timeout 60 cat",
                              on_term, signal));
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.out, "tidied");
  }
}

TEST_CASE("tasks that srun starts through a script are no MPI job") {
  const Bench bench;
  bench.folder.write("task.sh", search + "-o m$SLURM_PROCID.weft --plant copy=cat; exit $?");
  CHECK(bench.run("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3 PMIX_RANK=3 sh task.sh && test -s m3.weft").status == 0);
}

TEST_CASE("under mpirun, a command runs once, different commands run apart, and simulators are not multiplied" *
          doctest::skip(!WEFT_WITH_MPI || !has_program("mpirun"))) {
  const Bench bench;
  const std::string plant = " --plant 'copy=echo $WEFT_COPY >>copies; cat'";
  const auto copies = [&] { return bench.run("sort -u copies; rm copies").out; };
  const auto trained = bench.run(mpirun + "weft train m.toml -o m.weft --json" + plant);
  CHECK(trained.status == 0);
  CHECK(std::ranges::count(trained.out, '\n') == 1);

  CHECK(bench.run(mpirun + "weft study s.toml" + plant).status == 0);
  CHECK(copies() == "0\n");
  CHECK(bench.run(mpirun + "weft study s.toml --plant-copies 2" + plant).status == 0);
  CHECK(copies() == "0\n1\n");

  bench.folder.write("task.sh", search + "-o m$OMPI_COMM_WORLD_RANK$PMI_RANK.weft --plant copy=cat");
  CHECK(bench.run(mpirun + "sh task.sh && test -s m0.weft && test -s m1.weft").status == 0);
}

TEST_CASE("the ranks on a machine take its GPUs in turn" * doctest::skip(!WEFT_WITH_GPU)) {
  const Shell shell;
  // A driver with three cards, which says which one is asked for and then refuses it.
  shell.folder.write("driver.c", R"(
    #include <stdio.h>
    int cuInit(unsigned flags) { return 0; }
    int cuDeviceGetCount(int* count) { *count = 3; return 0; }
    int cuDeviceGet(int* device, int number) { printf("card %d", number); return 1; })");
  REQUIRE(shell
              .run("for name in GetErrorString DeviceGetAttribute DevicePrimaryCtxRetain CtxSetCurrent CtxSynchronize "
                   "MemAlloc_v2 MemFree_v2 MemcpyHtoD_v2 MemcpyDtoH_v2 ModuleLoadData ModuleUnload ModuleGetFunction "
                   "FuncSetAttribute LaunchKernel; do echo \"int cu$name(void) { return 1; }\"; done >>driver.c; "
                   "cc -shared -fPIC driver.c -o libcuda.so.1")
              .status == 0);
  const auto card = [&](const std::string& setting) {
    return shell.run(setting + " LD_LIBRARY_PATH=. weft train models/examples/grain_size.toml --device cuda -o m.weft")
        .out;
  };
  CHECK(card("") == "card 0");
  CHECK(card("OMPI_COMM_WORLD_LOCAL_RANK=2") == "card 2");
  CHECK(card("SLURM_LOCALID=4") == "card 1");
}

}  // namespace weft::test
