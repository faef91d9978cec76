// Turns the command line into `Arguments`.

#include <span>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "commands.hpp"

namespace weft::cli {
namespace {

/// One command, with a method for each set of options that several have.
class Command {
 public:
  Command(CLI::App& app, Arguments& arguments, const char* name, const char* summary, void (*run)(const Arguments&),
          const char* example)
      : a_(arguments), app_(*app.add_subcommand(name, summary)) {
    app_.callback([run, &arguments] { launch(run, arguments); })
        ->footer(fmt::format("Example:\n  weft {} {}", name, example));
    flag("--json", a_.json, "Print one JSON object");
  }

  Command& file(const char* name, std::string& target, bool is_required = true) {
    app_.add_option(name, target)->required(is_required)->type_name("");
    return *this;
  }
  Command& flag(const char* name, bool& target, const char* help) {
    app_.add_flag(name, target, help);
    return *this;
  }
  template <class Target>
  Command& option(const char* name, const char* form, Target& target, const char* help, bool is_required = false) {
    app_.add_option(name, target, help)->type_name(form)->allow_extra_args(false)->required(is_required);
    return *this;
  }
  template <class Target>
  Command& count(const char* name, Target& target, const char* help) {
    const auto is_whole = [](const std::string& text) {
      return text.find_first_not_of("0123456789") == std::string::npos ? "" : "give a whole number, 0 or more";
    };
    app_.add_option(name, target, help)->check(CLI::Validator(is_whole, ""))->type_name("N");
    return *this;
  }
  Command& columns(const char* name, std::vector<std::string>& target, const char* help, bool is_required = true) {
    app_.add_option(name, target, help)
        ->type_name("A,B")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->required(is_required);
    return *this;
  }

  Command& reads_tables() {
    const char* group = "Reading tables";
    const auto add = [&](const std::string& key, const char* form, const char* help) {
      const auto keep = [key, &format = a_.format](const std::vector<std::string>& values) { format[key] = values; };
      app_.add_option_function<std::vector<std::string>>("--" + key, keep, help)
          ->type_name(form)
          ->allow_extra_args(false)
          ->group(group);
    };
    add("marker", "CELL", "A cell that means missing, such as -200");
    add("delimiter", "CHARACTER", "Between cells; or tab, or space");
    add("decimal", ".|,", "The decimal mark; the other may separate thousands");
    add("header", "true|false", "Whether a row names the columns");
    add("skip", "N", "Lines at the top that are no part of the table");
    add("encoding", "NAME", "Of a text file, such as cp1252 or utf-16 (default: utf-8)");
    add("labels", "A,B", "Read these columns as labels, even if they hold numbers");
    add("sheet", "NAME", "Of a workbook");
    app_.add_flag_callback(
            "--close-gaps", [&format = a_.format] { format["close_gaps"] = {"true"}; },
            "Empty rows within a sequence are not lost steps")
        ->group(group);
    return *this;
  }
  Command& reads_data(bool is_required = true) {
    return file("DATA", a_.data, is_required)
        .count("--warmup", a_.warmup, "Let the first N targets of each record set the state")
        .reads_tables();
  }
  Command& reads_model_file(const char* name) {
    return file(name, a_.model)
        .count("--seed", a_.seed, "In place of the file's seed")
        .option("--set", "NAME=VALUE", a_.constants, "Change a constant under [let]")
        .option("--plant", "NAME=COMMAND", a_.plants, "Run this simulator for [plant.NAME]")
        .simulates()
        .reads_tables();
  }
  Command& simulates() {
    return count("--plant-calls", a_.plant_calls, "Simulate at most this many designs")
        .count("--plant-copies", a_.plant_copies, "Simulators side by side (default: 1; 0 for one on each core)")
        .option("--plant-timeout", "SECONDS", a_.plant_timeout,
                "For one design (default: 600 until the first answer, then 30, or 20 times the slowest so far)")
        .option("--plant-log", "FILE.csv", a_.plant_log,
                "Where its results are kept, and taken from after a spot check");
  }
  Command& checks_designs() {
    return option("--plant", "COMMAND", a_.plant, "Check an inverse's designs on this simulator").simulates();
  }
  Command& threads() {
    return count("--threads", a_.threads, "At most this many; the result is the same (default: all cores)");
  }
  Command& device() { return option("--device", "cpu|cuda", a_.device, "Where to train"); }
  Command& reports() { return option("--report", "PAGE.html", a_.report, "Also write a report"); }
  Command& saves() {
    return option("-o,--output", "OUT.weft", a_.output, "Where to save the trained model", true)
        .flag("--resume", a_.resume, "Go on from OUT.weft.checkpoint, and from a simulator's results so far")
        .option("--checkpoint-every", "SECONDS", a_.checkpoint_seconds, "Between checkpoints (default: 30)")
        .threads()
        .reports();
  }
  Command& chooses() {
    return option("--model-file", "MODEL.toml", a_.model, "Also write the model file that it chose")
        .count("--seed", a_.seed, "For the held-out rows and the starting weights")
        .flag("--keep-outliers", a_.keeps_outliers, "Train on cells that lie absurdly far from all others")
        .saves()
        .reads_tables();
  }
  Command& by() { return option("--by", "COLUMN", a_.by, "Also for each value of this column"); }

 private:
  Arguments& a_;
  CLI::App& app_;
};

void define_training(CLI::App& app, Arguments& a) {
  Command(app, a, "fit", "Choose and train a model of a table or a dynamic system", fit,
          "mixes.csv --target strength -o strength.weft")
      .file("DATA", a.data)
      .columns("--target", a.targets, "The columns to predict")
      .columns("--inputs", a.inputs, "The columns to predict them from (default: all others)", false)
      .option("--group", "COLUMN", a.group, "Rows with the same value here are held out together, or are one record")
      .option("--time", "COLUMN", a.time, "The column of times or dates, where it is not found by itself")
      .flag("--sequence", a.sequence, "The rows are the steps of a dynamic system")
      .chooses();
  Command(app, a, "invert", "Train a model that gives the design for a wanted response", invert,
          "rods.csv --design height,gap --response red,green -o rods.weft")
      .file("DATA", a.data, false)
      .columns("--design", a.inputs, "The columns that can be chosen")
      .columns("--response", a.targets, "The columns that follow from them")
      .option("--bounds", "COLUMN=LOW:HIGH", a.bounds, "In place of the data's range")
      .option("--fixed", "COLUMN=VALUE", a.fixed, "Hold a column of the design still")
      .option("--discrete", "COLUMN=A,B,C", a.discrete, "The only values that a column may take")
      .option("--require", "INEQUALITY", a.constraints, "Such as 'gap + diameter < period'")
      .option("--minimise,--minimize", "EXPRESSION", a.cost, "A cost, among the designs that meet a target")
      .flag("--anywhere", a.anywhere, "Let designs leave the places where the data has points")
      .option("--forward", "MODEL", a.forward, "Invert this .weft or .onnx model, rather than fit one")
      .option("--plant", "COMMAND", a.plant, "A simulator, for samples and the final score (2,000 calls by default)")
      .simulates()
      .option("--effort", "X", a.effort, "Train this many times as long")
      .chooses();
  Command(app, a, "train", "Run a model file's stages", train, "tank.toml --set hidden=12 -o tank.weft")
      .reads_model_file("MODEL.toml")
      .saves()
      .device()
      .option("--wav", "NAME", a.wav, "For the violin: write NAME-wanted.wav and NAME-played.wav")
      .flag("--interpret", a.interpret, "Use the slow reference interpreter");
  Command(app, a, "search", "Find the best constants of a model file, by cross-validation", search,
          "tank.toml --vary hidden=4,8,16 --vary rate=1e-3:1e-1:log -o best.weft")
      .reads_model_file("MODEL.toml")
      .option("--vary", "NAME=VALUES", a.ranges,
              "A constant under [let]: A,B,C or LOW:HIGH, with :log or :int after it", true)
      .count("--trials", a.trials, "Draw this many candidates (default: the grid, or 30)")
      .count("--folds", a.folds, "Of the cross-validation (default: 5)")
      .option("--test", "SHARE", a.test, "Of the rows, kept out of the choice (default: 0.2)")
      .flag("--keep-all", a.keep_all, "Train every candidate to the end")
      .option("--results", "FILE.csv", a.results, "Where results go as they come (default: beside the output)")
      .saves()
      .device();
  Command(app, a, "study", "Train variants of a model over many seeds", study, "sizes.toml --seeds 10")
      .reads_model_file("STUDY.toml")
      .count("--seeds", a.seeds, "In place of the file's number of seeds")
      .option("--only", "OPTION", a.only, "Take only this option of its dimension")
      .option("--results", "FILE", a.results, "Keep each variant's results here as they come, and go on from them")
      .device()
      .threads()
      .reports();
}

void define_uses(CLI::App& app, Arguments& a) {
  Command(app, a, "predict", "Print a model's predictions as CSV", predict, "strength.weft new.csv --interval 0.9")
      .file("MODEL.weft", a.model)
      .reads_data()
      .columns("--keep", a.kept, "Copy these columns of the data into the output", false)
      .option("--interval", "P", a.interval, "Add bounds that hold the true value with this chance, such as 0.9")
      .flag("--refine", a.refine, "Polish an inverse's designs, and say what each achieves")
      .count("--designs", a.designs, "Refine, and give up to this many distinct designs for each target")
      .checks_designs()
      .threads();
  Command(app, a, "eval", "Print a model's errors", eval, "strength.weft test.csv")
      .file("MODEL.weft", a.model)
      .reads_data()
      .by()
      .checks_designs();
  Command(app, a, "compare", "Test whether two models' errors differ", compare, "a.weft b.weft test.csv")
      .file("A.weft", a.model)
      .file("B.weft", a.other_model)
      .reads_data()
      .by()
      .flag("--rows", a.rows, "Print each row's predictions and their difference as CSV")
      .reports();
  Command(app, a, "report", "Write a page of charts about a model", report, "strength.weft test.csv -o strength.html")
      .file("MODEL.weft", a.model)
      .reads_data(false)
      .option("-o,--output", "PAGE.html", a.report, "Where to write it", true)
      .checks_designs();
  Command(app, a, "export", "Write a model as C99 or as ONNX", export_model, "strength.weft -o strength.c")
      .file("MODEL.weft", a.model)
      .option("-o,--output", "FILE.c|FILE.onnx", a.output, "C gets a header beside it", true)
      .count("--warmup", a.warmup, "Take measurements too, for the first N steps of a record")
      .flag("--jacobian", a.jacobian, "Also compute each output's derivative by each input")
      .count("--lanes", a.lanes, "Floats in a vector; 1 for a microcontroller (default: this processor's)")
      .option("--name", "NAME", a.name, "Begins every name in the code (default: the file's)");
  Command(app, a, "show", "Print what a model holds", show, "strength.weft").file("MODEL.weft", a.model);
  Command(app, a, "graph", "Draw a model file or a trained model, as Graphviz text", graph,
          "tank.toml --stage 1 | dot -Tsvg > tank.svg")
      .reads_model_file("MODEL")
      .flag("--gradients", a.gradients, "Draw the loss and its gradients")
      .count("--unroll", a.unroll, "Unroll this many time steps")
      .count("--stage", a.stage, "Draw this stage's loss, counting from 1, with what it freezes");
  Command(app, a, "data", "Print a table, or the one that a model file trains on, as Weft reads it", data,
          "readings.xlsx --marker -200")
      .reads_model_file("FILE");
}

/// As a shell would take it again, but without the commands of simulators, which may hold keys and passwords.
std::string command_line(std::span<char* const> words) {
  std::string line = "weft";
  for (std::size_t n = 0; n < words.size(); ++n) {
    std::string word = words[n];
    if (n > 0 && words[n - 1] == std::string_view("--plant")) word = "...";
    if (word.starts_with("--plant=")) word = "--plant=...";
    const bool is_plain = !word.empty() && word.find_first_of(" \t\n'\"\\$`&|;<>()[]{}*?!#~") == std::string::npos;
    line += " " + (is_plain ? word : "'" + boost::replace_all_copy(word, "'", "'\\''") + "'");
  }
  return line;
}

}  // namespace

bool dispatch(int argc, char** argv) {
  CLI::App app("Weft trains small networks, and compiles each training run to native code.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1)->get_formatter()->column_width(34);
  Arguments arguments{.command_line = command_line({argv + 1, argv + argc})};
  define_training(app, arguments);
  define_uses(app, arguments);
  app.footer("`weft COMMAND --help` gives a command's options and an example.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0;
  }
  if (app.get_subcommands().empty()) fmt::print(stderr, "{}", app.help());
  return !app.get_subcommands().empty();
}

}  // namespace weft::cli
