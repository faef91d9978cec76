// Turns the command line into `Arguments`, and what goes wrong into an exit status.

#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "commands.hpp"
#include "weft/graph/error.hpp"

namespace weft::cli {
namespace {

enum Status : std::uint8_t { done = 0, work_failed = 1, bad_input = 2 };

void define_commands(CLI::App& app, Arguments& a) {
  const CLI::Validator whole(
      [](const std::string& text) {
        return text.find_first_not_of("0123456789") == std::string::npos ? "" : "give a whole number, 0 or more";
      },
      "");
  const auto command = [&](const char* name, const char* summary, void (*run)(const Arguments&), const char* file) {
    CLI::App* result = app.add_subcommand(name, summary)->callback([run, &a] { run(a); });
    result->add_option(file, run == fit ? a.data : a.model)->required();
    result->add_flag("--json", a.json, "Print one JSON object");
    return result;
  };
  const auto count = [&](CLI::App* to, const char* name, auto& target, const char* help) {
    to->add_option(name, target, help)->check(whole)->type_name("N");
  };
  const auto reads_model_file = [&](CLI::App* to) {
    count(to, "--seed", a.seed, "In place of the file's seed");
    to->add_option("--set", a.constants, "Change a constant under [let]")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    return to;
  };
  const auto trains = [&](CLI::App* to) {
    count(to, "--threads", a.threads, "At most this many; the result is the same (default: all cores)");
    return to;
  };
  const auto saves = [&](CLI::App* to) {
    to->add_option("-o,--output", a.output, "Where to save the trained model")->type_name("OUT.weft")->required();
    return trains(to);
  };
  const auto reads_data = [&](CLI::App* to) {
    to->add_option("DATA", a.data)->required();
    count(to, "--warmup", a.warmup, "Let the first N targets of each record set the state");
    return to;
  };
  const auto scores = [&](CLI::App* to) {
    to->add_option("--by", a.by, "Also for each value of this column")->type_name("COLUMN");
    return reads_data(to);
  };

  CLI::App* c = saves(command("fit", "Choose and train a model of a table or a dynamic system", fit, "DATA"));
  const auto columns = [&](const char* name, std::vector<std::string>& target, const char* help) {
    return c->add_option(name, target, help)->type_name("A,B")->delimiter(',')->allow_extra_args(false);
  };
  columns("--target", a.targets, "The columns to predict")->required();
  columns("--inputs", a.inputs, "The columns to predict them from (default: all others)");
  c->add_option("--group", a.group, "Rows with the same value here are held out together, or are one record")
      ->type_name("COLUMN");
  c->add_flag("--sequence", a.sequence, "The rows are the steps of a dynamic system");
  c->add_option("--model-file", a.model, "Also write the model file that it chose")->type_name("MODEL.toml");
  count(c, "--seed", a.seed, "For the folds and the starting weights");

  c = saves(reads_model_file(command("train", "Run a model file's stages", train, "MODEL.toml")));
  c->add_option("--wav", a.wav, "For the violin: write NAME-wanted.wav and NAME-played.wav")->type_name("NAME");
  c->add_flag("--interpret", a.interpret, "Use the slow reference interpreter");

  reads_data(command("predict", "Print a model's predictions as CSV", predict, "MODEL.weft"))
      ->add_option("--interval", a.interval, "Add bounds that hold the true value with this chance, such as 0.9")
      ->type_name("P");
  scores(command("eval", "Print a model's errors", eval, "MODEL.weft"));
  command("show", "Print what a model holds", show, "MODEL.weft");

  c = reads_model_file(command("graph", "Draw a model file or a trained model, as Graphviz text", graph, "MODEL"));
  c->add_flag("--gradients", a.gradients, "Draw the loss and its gradients");
  count(c, "--unroll", a.unroll, "Unroll this many time steps");
  count(c, "--stage", a.stage, "Draw this stage's loss, counting from 1, with what it freezes");

  reads_model_file(command("data", "Print the table that a model file trains on as CSV", data, "MODEL.toml"));

  c = command("compare", "Test whether two models' errors differ", compare, "A.weft");
  c->add_option("B.weft", a.other_model)->required();
  scores(c)->add_flag("--rows", a.rows, "Print each row's predictions and their difference as CSV");

  c = trains(reads_model_file(command("study", "Train variants of a model over many seeds", study, "STUDY.toml")));
  count(c, "--seeds", a.seeds, "In place of the file's number of seeds");
  c->add_option("--only", a.only, "Take only this option of its dimension")
      ->type_name("OPTION")
      ->allow_extra_args(false);
}

Status run(int argc, char** argv) {
  CLI::App app("Weft trains small networks, and compiles each training run to native code.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;
  define_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : bad_input;
  }
  if (!app.get_subcommands().empty()) return done;
  fmt::print(stderr, "{}", app.help());
  return bad_input;
}

Status report(Status status, const char* prefix, const char* message) {
  std::fprintf(stderr, "%s%s\n", prefix, message);  // NOLINT(cert-err33-c): there is nowhere left to report to
  return status;
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  using weft::cli::report;
  try {
    return weft::cli::run(argc, argv);
  } catch (const weft::Error& error) {
    return report(weft::cli::bad_input, "", error.what());
  } catch (const weft::Failure& error) {
    return report(weft::cli::work_failed, "", error.what());
  } catch (const std::bad_alloc&) {
    return report(weft::cli::work_failed, "error: ", "out of memory");
  } catch (const std::exception& error) {
    return report(weft::cli::work_failed, "error: ", error.what());
  }
}
