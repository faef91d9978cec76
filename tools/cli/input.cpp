#include "input.hpp"

#include <fmt/core.h>

#include "output.hpp"
#include "weft/models/data/read.hpp"

namespace weft::cli {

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
                      .copies = arguments.plant_copies.value_or(arguments.threads),
                      .timeout = arguments.plant_timeout,
                      .most_calls = arguments.plant_calls,
                      .log = arguments.plant_log};
  if (simulator.log.empty() && !arguments.output.empty())
    simulator.log =
        std::filesystem::path(arguments.output).replace_extension("plant-" + simulator.fingerprint() + ".csv");
  if (!simulator.log.empty()) {
    note(fmt::format("the simulator's results {} {}", exists(simulator.log) ? "so far are taken from" : "go to",
                     simulator.log.string()));
  }
  return simulator;
}

ExecutorOptions executor_of(const Arguments& arguments) {
  if (arguments.device != "cpu" && arguments.device != "cuda")
    throw Error(fmt::format("--device takes cpu or cuda, not '{}'", arguments.device));
  const Backend backend = arguments.device == "cuda" ? Backend::cuda : Backend::compiler;
  return {.backend = arguments.interpret ? Backend::interpreter : backend, .threads = arguments.threads};
}

Overrides overrides_of(const Arguments& arguments, bool logs_plants) {
  Overrides overrides{.seed = arguments.seed, .format = arguments.format};
  for (const std::string& text : arguments.constants) {
    const auto [name, value] = assignment(text, "--set", "NAME=VALUE");
    overrides.constants[name] = value;
  }
  for (const std::string& text : arguments.plants) {
    const auto [name, command] = assignment(text, "--plant", "NAME='COMMAND'");
    overrides.simulators[name] = logs_plants ? simulator_of(arguments, command)
                                             : Simulator{command, arguments.plant_copies.value_or(1),
                                                         arguments.plant_timeout, arguments.plant_calls};
  }
  return overrides;
}

}  // namespace weft::cli
