#pragma once

// The options that several commands have, and what the library takes for them.

#include "command.hpp"
#include "weft/models/data/readers/read.hpp"
#include "weft/models/spec/model_file.hpp"
#include "weft/models/workflows/search/jobs.hpp"

namespace weft::cli {

using Need = Parser::Need;

/// Cuts "NAME=VALUE" at its first equals sign. `form` shows what `option` takes.
std::pair<std::string, std::string> assignment(const std::string& text, const char* option, const char* form);

struct TableOptions {
  /// They come last, under a heading of their own.
  void declare(Parser& parser);
  /// By key, those that were given.
  [[nodiscard]] std::map<std::string, Strings> format() const;
  /// With a note of whatever was passed over in it.
  [[nodiscard]] Table read(const std::string& path, TableFormat own = {}) const;

  std::map<std::string, Strings> values;
  bool close_gaps = false;
};

/// Of the commands that train and save a model.
struct SaveOptions {
  void declare(Parser& parser);

  std::string output;
  std::string report;
  bool resume = false;
  double checkpoint_seconds = 30;
};

struct DeviceOptions {
  void declare_threads(Parser& parser);
  void declare(Parser& parser);
  [[nodiscard]] ExecutorOptions executor() const;

  std::size_t threads = 0;
  std::string device = "cpu";
};

struct SimulatorOptions {
  void declare(Parser& parser);
  /// Its results are logged beside the output, if there is one. An empty command gives none.
  [[nodiscard]] std::optional<Simulator> simulator(const std::string& command, const SaveOptions& save = {}) const;

  std::optional<std::size_t> calls;
  std::size_t copies = 1;
  std::optional<double> timeout;
  std::string log;
};

struct ModelFileOptions {
  void declare(Parser& parser, const char* name);
  [[nodiscard]] bool names_model_file() const { return path.ends_with(".toml") || path.ends_with(".TOML"); }
  [[nodiscard]] Overrides overrides(const SaveOptions& save = {}) const;
  /// The copies of each simulator are dealt out among the ranks, and keep no log unless one is named.
  [[nodiscard]] Overrides overrides_for_jobs(const Ranks* ranks, const SaveOptions& save = {}) const;
  /// Each rank needs a simulator of its own.
  [[nodiscard]] std::size_t most_ranks() const {
    return plants.empty() || simulators.copies == 0 ? SIZE_MAX : simulators.copies;
  }

  std::string path;
  std::optional<std::uint64_t> seed;
  Strings constants;  // NAME=VALUE
  Strings plants;     // NAME=COMMAND
  SimulatorOptions simulators;
  TableOptions tables;
};

/// Of the commands that choose a model themselves.
struct ChoiceOptions {
  void declare(Parser& parser);
  /// Refuses to replace a model file that the user has written.
  [[nodiscard]] DataFile data_file(const std::string& data) const;

  std::string model_file;
  std::size_t seed = 0;
  bool keeps_outliers = false;
  SaveOptions save;
  DeviceOptions device;
  TableOptions tables;
};

void declare_report(Parser& parser, std::string& page);
void declare_warmup(Parser& parser, std::size_t& steps);
void declare_by(Parser& parser, std::string& column);

}  // namespace weft::cli
