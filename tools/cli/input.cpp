#include "input.hpp"

#include <fmt/core.h>

#include "output.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/data/readers/read.hpp"
#include "weft/models/spec/expression.hpp"

namespace weft::cli {
namespace {

/// The copies are dealt out among the ranks, and the first alone writes the log.
Simulator for_jobs(Simulator simulator, const Arguments& arguments) {
  const std::size_t rank = arguments.ranks == nullptr ? 0 : arguments.ranks->own();
  const std::size_t ranks = arguments.ranks == nullptr ? 1 : arguments.ranks->count();
  const std::size_t copies = arguments.plant_copies > 0 ? arguments.plant_copies : ranks * usable_threads(0);
  simulator.first_copy = rank * copies / ranks;
  simulator.copies = (rank + 1) * copies / ranks - simulator.first_copy;
  simulator.stays_running = true;
  if (arguments.plant_log.empty() || rank > 0) simulator.log.clear();
  return simulator;
}

}  // namespace

std::pair<std::string, std::string> assignment(const std::string& text, const char* option, const char* form) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw Error(fmt::format("{} takes {}, not '{}'", option, form, text));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Table read_data(const Arguments& arguments, TableFormat format) {
  for (const auto& [key, values] : arguments.format) {
    for (const std::string& value : values) format.set(key, value);
  }
  Table table = read_table(arguments.data, format);
  for (const std::string& text : table.remarks().notes) note(text);
  return table;
}

DataFile data_file_of(const Arguments& arguments) {
  DataFile file{.path = arguments.data, .format = arguments.format};
  if (arguments.model.empty()) return file;
  if (!file.path.empty())
    file.path = std::filesystem::proximate(file.path, std::filesystem::absolute(arguments.model).parent_path());
  file.model_file = arguments.model;
  return file;
}

Simulator simulator_of(const Arguments& arguments, const std::string& command) {
  Simulator simulator{.command = command,
                      .copies = arguments.plant_copies,
                      .timeout = arguments.plant_timeout,
                      .most_calls = arguments.plant_calls,
                      .log = arguments.plant_log,
                      .resumes = arguments.resume || !arguments.plant_log.empty(),
                      // A command that saves a model confirms the results when it does.
                      .stays_running = !arguments.output.empty(),
                      .note = note};
  if (simulator.log.empty() && !arguments.output.empty())
    simulator.log =
        std::filesystem::path(arguments.output).replace_extension("plant-" + simulator.fingerprint() + ".csv");
  return simulator;
}

ExecutorOptions executor_of(const Arguments& arguments) {
  if (arguments.device != "cpu" && arguments.device != "cuda")
    throw Error(fmt::format("--device takes cpu or cuda, not '{}'", arguments.device));
  const Backend backend = arguments.device == "cuda" ? Backend::cuda : Backend::compiler;
  return {.backend = arguments.interpret ? Backend::interpreter : backend, .threads = arguments.threads};
}

Overrides overrides_of(const Arguments& arguments, bool is_for_jobs) {
  Overrides overrides{.seed = arguments.seed, .format = arguments.format};
  for (const std::string& text : arguments.constants) {
    const auto [name, value] = assignment(text, "--set", "NAME=VALUE");
    overrides.constants[name] = value;
  }
  for (const std::string& text : arguments.plants) {
    // The text is not repeated, since a command may hold a secret.
    const std::string name = text.substr(0, text.find('='));
    if (name == text || !is_name(name)) throw Error("--plant takes NAME='COMMAND', for a table [plant.NAME]");
    Simulator simulator = simulator_of(arguments, text.substr(name.size() + 1));
    if (arguments.plants.size() > 1 && !simulator.log.empty()) simulator.log.replace_extension(name + ".csv");
    overrides.simulators[name] = is_for_jobs ? for_jobs(simulator, arguments) : simulator;
  }
  return overrides;
}

JobOptions job_options_of(const Arguments& arguments) {
  return {.results = arguments.results,
          .threads = arguments.threads,
          .ranks = arguments.ranks,
          .resumes = arguments.resume || !arguments.results.empty(),
          .note = note};
}

}  // namespace weft::cli
