#include <cstdlib>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "shell.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/io/files.hpp"

namespace weft::test {
namespace {

const std::string grain = " models/examples/grain_size.toml ";
const std::string specimens = " models/examples/rolling/grain_size.csv ";

}  // namespace

TEST_CASE("train, predict, eval and show work on the grain sizes") {
  const Shell shell;
  const auto trained = shell.weft("train" + grain + "-o grain.weft --json");
  REQUIRE(trained.status == 0);
  CHECK_CONTAINS(trained.err, "stage 1: 2000 epochs");

  const Table predicted = read_table(shell.folder.write("p.csv", shell.weft("predict grain.weft" + specimens).out));
  CHECK(predicted.names() == std::vector<std::string>{"large_grain_um", "small_grain_um"});
  REQUIRE(predicted.rows() == 33);
  CHECK(predicted.column("large_grain_um").number(1) == near(62, 0.2));

  const auto scores = shell.weft("eval grain.weft" + specimens + "--by material --json").json();
  CHECK(scores["columns"]["large_grain_um"]["r2"] > 0.99);
  CHECK(scores["rmse"].get<double>() == near(trained.json()["training"]["rmse"], 1e-12));
  CHECK(scores["by"]["2"]["rows"] == 13);

  const auto weights = shell.weft("show grain.weft --json").json()["parameters"]["rolling.h1.dense.weight"];
  CHECK(weights.size() == 7);
  CHECK(weights[0].size() == 4);
  CHECK_CONTAINS(shell.weft("show grain.weft").out, "77 weights in float32");
}

TEST_CASE("one seed gives one file, and compare tells two models apart") {
  const Shell shell;
  shell.weft("train" + grain + "-o a.weft --seed 1");
  shell.weft("train" + grain + "-o b.weft --seed 1 --threads 1");
  CHECK(read_bytes(shell.folder / "a.weft") == read_bytes(shell.folder / "b.weft"));
  CHECK(shell.weft("compare a.weft b.weft" + specimens + "--json")
            .json()["columns"]["large_grain_um"]["signed_rank"]["p"] == 1);

  shell.folder.write("mean.toml",
                     "[data]\nfile = 'models/examples/rolling/grain_size.csv'\n[predict]\nlarge_grain_um = 0");
  shell.weft("train mean.toml -o b.weft");
  const auto apart = shell.weft("compare a.weft b.weft" + specimens + "--by material --json").json();
  CHECK(apart["columns"]["large_grain_um"]["signed_rank"]["p"] < 1e-6);
  CHECK(apart["by"]["1"]["columns"]["large_grain_um"]["rows"] == 20);
  CHECK_CONTAINS(shell.weft("compare a.weft b.weft" + specimens + "--rows").out, "large_grain_um_diff_pct\n1,50,");
}

TEST_CASE("fit writes a model with intervals, and a model file that works from its own folder") {
  const Shell shell;
  std::filesystem::create_directory(shell.folder / "sub");
  const auto fitted =
      shell.weft("fit" + specimens + "--target large_grain_um,small_grain_um -o m.weft --model-file sub/m.toml --json")
          .json();
  CHECK(fitted["held_out"]["rmse"] < fitted["mean"]["rmse"]);
  CHECK_CONTAINS(shell.weft("predict m.weft" + specimens + "--interval 0.9").out,
                 "small_grain_um_low,small_grain_um_high\n");
  CHECK(shell.weft("data sub/m.toml").status == 0);
  CHECK(shell.weft("fit" + specimens + "--target material -o m.weft --model-file m.weft").status == 2);
}

TEST_CASE("graph draws a model forward, with gradients, and unrolled") {
  const Shell shell;
  const std::string hybrid = "graph models/examples/hybrid/grain_4-7-4-2.toml ";
  CHECK_CONTAINS(shell.weft(hybrid).out, "label=\"t-1\"");
  CHECK_CONTAINS(shell.weft(hybrid + "--stage 1").out, "rolling.h1.diagonal.weight\\nfrozen");
  CHECK_CONTAINS(shell.weft(hybrid + "--gradients").out, "label=\"t+1\"");
  const std::string unrolled = shell.weft(hybrid + "--unroll 3").out;
  CHECK_CONTAINS(unrolled, "result@2");
  CHECK(unrolled.find("dashed") == std::string::npos);
}

TEST_CASE("the violin is scored on the plant, uses both strings, and can be heard") {
  const Shell shell;
  const std::string violin = " models/examples/distal/violin.toml ";
  REQUIRE(shell.weft("train" + violin + "-o v.weft --wav notes").status == 0);
  shell.folder.write("notes.csv", shell.weft("data" + violin).out);
  const auto scores = shell.weft("eval v.weft notes.csv --json").json();
  CHECK(scores["plant"]["bits"] >= 6);
  CHECK(scores["forward_model"]["bits"] >= 5);
  CHECK(scores["plant_calls"] > 300 * 44);
  const auto strings = shell.weft("predict v.weft notes.csv --json").json()["columns"]["string"].get<Numbers>();
  CHECK(std::set(strings.begin(), strings.end()) == std::set{0.0, 1.0});
  for (const char* name : {"notes-wanted.wav", "notes-played.wav"}) {
    const std::string sound = read_bytes(shell.folder / name);
    CHECK(sound.substr(8, 8) == "WAVEfmt ");
    CHECK(sound.size() == 44 + 44 * 17'640 * 2);
  }
}

TEST_CASE("study prints a row for each variant") {
  const auto result = Shell().weft("study models/examples/hybrid/study.toml --seeds 3 --only 4-7-4-2 --only hybrid");
  CHECK_CONTAINS(result.out, "4-7-4-2  shuffled    hybrid  3/3");
  CHECK(std::ranges::count(result.out, '\n') == 4);
}

TEST_CASE("the exit status tells bad input from failed work, and nothing is lost") {
  const Shell shell;
  CHECK(shell.weft("").status == 2);
  CHECK(shell.weft("--help").status == 0);
  CHECK(shell.weft("train" + grain + "-o a.weft --seed -1").status == 2);
  CHECK(shell.weft("show missing.weft").status == 2);
  CHECK(shell.weft("data" + grain + ">/dev/full").status == 1);

  shell.folder.write("d.csv", "x\n1\n");
  shell.folder.write("m.toml", "[data]\nfile = 'd.csv'\n[net.f]\ny = 'param(-1)'\n[[stage]]\nloss = 'log(f(x))'");
  shell.folder.write("m.weft", "earlier");
  CHECK(shell.weft("train m.toml -o m.weft").status == 1);
  CHECK(read_bytes(shell.folder / "m.weft") == "earlier");
  CHECK_CONTAINS(shell.weft("train m.toml -o ./d.csv").err, "is also an input");
  CHECK_CONTAINS(shell.weft("train m.toml -o missing/m.weft").err, "cannot write 'missing/m.weft'");
}

TEST_CASE("the README shows the examples as they are, and its C++ trains a model") {
  const std::string readme = read_bytes(example("../../README.md"));
  for (const char* name : {"grain_size.toml", "grain_size.cpp"}) CHECK_CONTAINS(readme, read_bytes(example(name)));
  const Shell shell;
  REQUIRE(shell.run("grain_size").status == 0);
  CHECK(shell.weft("eval grain.weft" + specimens + "--json").json()["columns"]["large_grain_um"]["r2"] > 0.99);
}

TEST_CASE("the check of the layers refuses an include that points the wrong way") {
  const Shell shell;
  const std::string tree = "mkdir -p t/tools t/graph/ir t/ops t/models && cp models/../tools/layers t/tools && ";
  CHECK(shell.run(tree + R"(echo '#include "weft/graph/ir/a.hpp"' >t/ops/b.hpp && t/tools/layers)").status == 0);
  const auto result = shell.run(R"(echo '#include "weft/ops/b.hpp"' >t/graph/ir/a.hpp && t/tools/layers)");
  CHECK(result.status != 0);
  CHECK_CONTAINS(result.out, "graph/ir/a.hpp:1: ops/b.hpp comes later");
}

TEST_CASE("graph dumps a pass over the prediction, or over the step of any optimiser") {
  const Shell shell;
  const std::string graph = "graph models/examples/grain_size.toml --dump ";
  CHECK(shell.weft(graph + "fuse").out.find("update") == std::string::npos);
  CHECK_CONTAINS(shell.weft(graph + "fuse --stage 1").out, "update");
  CHECK_CONTAINS(shell.weft("graph models/examples/cooling.toml --stage 1 --dump fuse").out, "update");
  CHECK_CONTAINS(shell.weft(graph + "fuze").err, "did you mean 'fuse'?");
}

}  // namespace weft::test
