#include <fmt/core.h>

#include "shell.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

std::string model_text(const std::string& top, const std::string& stage) {
  return fmt::format(R"~({0}
    [data]
    file = {1}
    validation = 0.2
    [columns]
    process = ["*_pct"]
    [net.f]
    y = "dense(tanh(dense(x, 3)), 1)"
    [predict]
    large_grain_um = "f(process)"
    [[stage]]
    loss = "mse(f(process + 0.1 * noise(3)), large_grain_um)"
    epochs = 10
    {2}
    [[stage]]
    loss = "mse(f(process), large_grain_um)"
    keep_optimizer = true
    epochs = 10
    {2})~",
                     top, nlohmann::json(example("rolling/grain_size.csv")).dump(), stage);
}

/// The bytes of the model, if the run is stopped after `epochs` epochs in all and goes on from its checkpoint.
std::string bytes_after_break(const std::string& text, std::size_t epochs) {
  const Folder folder;
  const auto run = [&](std::size_t left) {
    Checkpoint checkpoint(folder / "checkpoint", true);
    const Model model = ModelFile(parse_model_spec({"m.toml", text}), {})
                            .train({.executor = {.threads = 1},
                                    .on_progress = [&](const Progress&) { return --left > 0; },
                                    .checkpoint = &checkpoint,
                                    .round_seconds = 0});
    checkpoint.save();
    save(model, folder / "m.weft");
    return checkpoint.resumed();
  };
  if (epochs > 0) run(epochs);
  CHECK((run(all) > 0) == (epochs > 0));
  return read_bytes(folder / "m.weft");
}

}  // namespace

TEST_CASE("a run that is stopped and resumed gives the bits of an unbroken one") {
  for (const auto& [top, stage] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "batch = 4\nbatches_per_epoch = 3\nschedule = 'cosine'"},
           {"members = 40", "optimizer = 'sgd'\nmomentum = 0.9\nrate = 0.2\npatience = 3"},
           {"members = 2", "optimizer = 'lm'\nevidence = true"},
           {"precision = 'float64'", "optimizer = 'lbfgs'"}}) {
    INFO(std::string(stage));
    const std::string text = model_text(top, stage);
    const std::string unbroken = bytes_after_break(text, 0);
    for (const std::size_t epochs : {4U, 9U, 13U}) CHECK(bytes_after_break(text, epochs) == unbroken);
  }
}

TEST_CASE("a checkpoint is not used for other settings, and is refused if it is damaged") {
  const Folder folder;
  const auto resumed = [&](const std::string& stage) {
    Checkpoint checkpoint(folder / "checkpoint", true, 0);
    ModelFile(parse_model_spec({"m.toml", model_text("", stage)}), {}).train({.checkpoint = &checkpoint});
    return checkpoint.resumed();
  };
  CHECK(resumed("rate = 0.1") == 0);
  CHECK(resumed("rate = 0.1") == 2);
  for (const char* other :
       {"rate = 0.2", "rate = 0.1\nbatch = 5", "rate = 0.1\nclip = 1", "rate = 0.1\nfreeze = '*.bias'"})
    CHECK(resumed(other) == 0);

  std::string bytes = read_bytes(folder / "checkpoint");
  bytes.back() ^= 1;
  folder.write("checkpoint", bytes);
  CHECK_ERROR(resumed(""), "cannot resume from");
}

TEST_CASE("a signal or a kill leaves the earlier output whole, and the run can go on") {
  const Shell shell;
  std::string text = model_text("", "batch = 1");
  text.replace(text.rfind("epochs = 10"), 11, "epochs = 1000000");
  shell.folder.write("m.toml", text);
  const std::string train = "weft train m.toml -o m.weft --checkpoint-every 0";
  REQUIRE(shell.run(train + " && mv m.weft unbroken.weft && test ! -e m.weft.checkpoint").status == 0);

  for (const char* signal : {"INT", "TERM", "HUP", "KILL"}) {
    INFO(std::string(signal));
    shell.folder.write("m.weft", "earlier");
    const auto stopped = shell.run(
        fmt::format("{} & until [ -e m.weft.checkpoint ]; do sleep 0.01; done; kill -{} $!; wait $!", train, signal));
    CHECK(stopped.status != 0);
    if (signal != std::string("KILL")) CHECK_CONTAINS(stopped.err, "give the same command with --resume");
    CHECK(shell.read("m.weft") == "earlier");
    REQUIRE(shell.run(train + " --resume").status == 0);
    CHECK(shell.read("m.weft") == shell.read("unbroken.weft"));
  }
}

TEST_CASE("a second run with the same output is refused at once, until the first has died") {
  const Shell shell;
  std::string text = model_text("", "batch = 1");
  shell.folder.write("short.toml", text);
  shell.folder.write("long.toml", text.replace(text.rfind("epochs = 10"), 11, "epochs = 1000000000"));
  const auto second = shell.run(
      "weft train long.toml -o m.weft --checkpoint-every 0.2 2>first & "
      "until [ -e m.weft.checkpoint ]; do sleep 0.01; done; "
      "weft train short.toml -o ./m.weft; echo $?; kill -KILL $!; wait $!; rm -f *.tmp; ls m.*");
  CHECK_CONTAINS(second.err, "another run is writing");
  CHECK(second.out == "2\nm.weft.checkpoint\n");
  CHECK(shell.weft("train short.toml -o m.weft").status == 0);
}

TEST_CASE("a full disk fails the run, and leaves the earlier output whole with nothing beside it") {
  const Shell shell;
  shell.folder.write("m.weft", "earlier");
  const auto result = shell.run("ulimit -f 2; weft train models/examples/grain_size.toml -o m.weft");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "cannot write 'm.weft'");
  CHECK(shell.run("cat m.weft*").out == "earlier");
}

}  // namespace weft::test
