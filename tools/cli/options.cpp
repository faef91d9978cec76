#include "options.hpp"

#include <fmt/core.h>

#include "output.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/io/files.hpp"
#include "weft/models/spec/expression.hpp"

namespace weft::cli {

std::pair<std::string, std::string> assignment(const std::string& text, const char* option, const char* form) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw Error(fmt::format("{} takes {}, not '{}'", option, form, text));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void TableOptions::declare(Parser& parser) {
  parser.heading("Reading tables");
  const auto add = [&](const std::string& key, const char* form, const char* help) {
    parser.option("--" + key, form, &values[key], help);
  };
  add("marker", "CELL", "A cell that means missing, such as -200");
  add("delimiter", "CHARACTER", "Between cells; or tab, or space");
  add("decimal", ".|,", "The decimal mark; the other may separate thousands");
  add("header", "true|false", "Whether a row names the columns");
  add("skip", "N", "Lines at the top that are no part of the table");
  add("encoding", "NAME", "Of a text file, such as cp1252 or utf-16 (default: utf-8)");
  add("labels", "A,B", "Read these columns as labels, even if they hold numbers");
  add("sheet", "NAME", "Of a workbook");
  parser.flag("--close-gaps", close_gaps, "Empty rows within a sequence are not lost steps");
}

std::map<std::string, Strings> TableOptions::format() const {
  std::map<std::string, Strings> given = values;
  std::erase_if(given, [](const auto& entry) { return entry.second.empty(); });
  if (close_gaps) given["close_gaps"] = {"true"};
  return given;
}

Table TableOptions::read(const std::string& path, TableFormat own) const {
  for (const auto& [key, given] : format()) {
    for (const std::string& value : given) own.set(key, value);
  }
  Table table = read_table(path, own);
  note_all(table.remarks().notes);
  return table;
}

void SaveOptions::declare(Parser& parser) {
  parser.option("-o,--output", "OUT.weft", &output, "Where to save the trained model", Need::required);
  parser.flag("--resume", resume, "Go on from OUT.weft.checkpoint, and from a simulator's results so far");
  parser.option("--checkpoint-every", "SECONDS", &checkpoint_seconds, "Between checkpoints (default: 30)");
  declare_report(parser, report);
}

void DeviceOptions::declare_threads(Parser& parser) {
  parser.count("--threads", &threads, "At most this many; the result is the same (default: all cores)");
}

void DeviceOptions::declare(Parser& parser) {
  declare_threads(parser);
  parser.option("--device", "cpu|cuda", &device, "Where to train");
}

ExecutorOptions DeviceOptions::executor() const {
  if (device != "cpu" && device != "cuda") throw Error(fmt::format("--device takes cpu or cuda, not '{}'", device));
  return {.backend = device == "cuda" ? Backend::cuda : Backend::compiler, .threads = threads};
}

void SimulatorOptions::declare(Parser& parser) {
  parser.count("--plant-calls", &calls, "Simulate at most this many designs");
  parser.count("--plant-copies", &copies, "Simulators side by side (default: 1; 0 for one on each core)");
  parser.option("--plant-timeout", "SECONDS", &timeout,
                "For one design (default: 600 until the first answer, then 30, or 20 times the slowest so far)");
  parser.option("--plant-log", "FILE.csv", &log, "Where its results are kept, and taken from after a spot check");
}

std::optional<Simulator> SimulatorOptions::simulator(const std::string& command, const SaveOptions& save) const {
  if (command.empty()) return std::nullopt;
  Simulator result{.command = command,
                   .copies = copies,
                   .timeout = timeout,
                   .most_calls = calls,
                   .log = log,
                   .resumes = save.resume || !log.empty(),
                   // A command that saves a model confirms the results when it does.
                   .stays_running = !save.output.empty(),
                   .note = note};
  if (log.empty() && !save.output.empty())
    result.log = std::filesystem::path(save.output).replace_extension("plant-" + result.fingerprint() + ".csv");
  return result;
}

void ModelFileOptions::declare(Parser& parser, const char* name) {
  parser.file(name, path);
  parser.count("--seed", &seed, "In place of the file's seed");
  parser.option("--set", "NAME=VALUE", &constants, "Change a constant under [let]");
  parser.option("--plant", "NAME=COMMAND", &plants, "Run this simulator for [plant.NAME]");
  simulators.declare(parser);
  tables.declare(parser);
}

Overrides ModelFileOptions::overrides(const SaveOptions& save) const {
  Overrides result{.seed = seed, .format = tables.format()};
  for (const std::string& text : constants) {
    const auto [name, value] = assignment(text, "--set", "NAME=VALUE");
    result.constants[name] = value;
  }
  for (const std::string& text : plants) {
    // The text is not repeated, since a command may hold a secret.
    const std::string name = text.substr(0, text.find('='));
    auto simulator = name == text ? std::nullopt : simulators.simulator(text.substr(name.size() + 1), save);
    if (!simulator || !is_name(name)) throw Error("--plant takes NAME='COMMAND', for a table [plant.NAME]");
    if (plants.size() > 1 && !simulator->log.empty()) simulator->log.replace_extension(name + ".csv");
    result.simulators[name] = *simulator;
  }
  return result;
}

Overrides ModelFileOptions::overrides_for_jobs(const Ranks* ranks, const SaveOptions& save) const {
  const std::size_t rank = ranks == nullptr ? 0 : ranks->own();
  const std::size_t count = ranks == nullptr ? 1 : ranks->count();
  const std::size_t copies = simulators.copies > 0 ? simulators.copies : count * usable_threads(0);
  Overrides result = overrides(save);
  for (auto& [name, simulator] : result.simulators) {
    simulator.first_copy = rank * copies / count;
    simulator.copies = (rank + 1) * copies / count - simulator.first_copy;
    simulator.stays_running = true;
    if (simulators.log.empty() || rank > 0) simulator.log.clear();
  }
  return result;
}

void ChoiceOptions::declare(Parser& parser) {
  parser.option("--model-file", "MODEL.toml", &model_file, "Also write the model file that it chose");
  parser.count("--seed", &seed, "For the held-out rows and the starting weights");
  parser.flag("--keep-outliers", keeps_outliers, "Train on cells that lie absurdly far from all others");
  save.declare(parser);
  device.declare_threads(parser);
  tables.declare(parser);
}

DataFile ChoiceOptions::data_file(const std::string& data) const {
  require_own_or_new(model_file, "# Chosen by `weft ");
  return {data, tables.format(), model_file};
}

void declare_report(Parser& parser, std::string& page) {
  parser.option("--report", "PAGE.html", &page, "Also write a report");
}

void declare_warmup(Parser& parser, std::size_t& steps) {
  parser.count("--warmup", &steps, "Let the first N targets of each record set the state");
}

void declare_by(Parser& parser, std::string& column) {
  parser.option("--by", "COLUMN", &column, "Also for each value of this column");
}

}  // namespace weft::cli
