#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace weft {
class Ranks;
}

namespace weft::cli {

/// The arguments of all commands; each uses some.
struct Arguments {
  std::string command_line;  // for reports
  Ranks* ranks = nullptr;    // that share the work
  std::string model;
  std::string other_model;
  std::string data;
  std::string output;
  std::string report;
  std::map<std::string, std::vector<std::string>> format;  // of tables
  double checkpoint_seconds = 30;

  std::string plant;
  std::vector<std::string> plants;  // NAME=COMMAND
  std::optional<std::size_t> plant_calls;
  std::size_t plant_copies = 1;
  std::optional<double> plant_timeout;
  std::string plant_log;

  std::vector<std::string> bounds;
  std::vector<std::string> fixed;
  std::vector<std::string> discrete;
  std::vector<std::string> constraints;
  std::string cost;
  std::string forward;
  double effort = 1;
  std::size_t lanes = 0;
  std::string name;

  std::optional<std::size_t> designs;

  std::optional<std::uint64_t> seed;
  std::size_t threads = 0;
  std::vector<std::string> constants;  // NAME=VALUE
  std::string wav;

  std::vector<std::string> targets;
  std::vector<std::string> inputs;
  std::string group;
  std::string time;
  std::vector<std::string> kept;

  std::size_t warmup = 0;
  std::optional<double> interval;
  std::string by;

  std::size_t unroll = 0;
  std::size_t stage = 0;

  std::string device = "cpu";
  std::string results;
  std::vector<std::string> ranges;  // NAME=VALUES
  std::optional<std::size_t> trials;
  std::size_t folds = 5;
  double test = 0.2;
  std::optional<std::size_t> seeds;
  std::vector<std::string> only;

  bool json = false;
  bool resume = false;
  bool anywhere = false;
  bool keeps_outliers = false;
  bool jacobian = false;
  bool refine = false;
  bool interpret = false;
  bool sequence = false;
  bool rows = false;
  bool gradients = false;
  bool keep_all = false;
};

/// Runs the command that the arguments name. Returns false if they are not understood.
bool dispatch(int argc, char** argv);
/// Runs a command once, however many ranks were started with it, and with its outputs locked.
void launch(void (*command)(const Arguments&), Arguments arguments);

void fit(const Arguments& arguments);
void invert(const Arguments& arguments);
void export_model(const Arguments& arguments);
void report(const Arguments& arguments);
void train(const Arguments& arguments);
void data(const Arguments& arguments);
void graph(const Arguments& arguments);

void predict(const Arguments& arguments);
void eval(const Arguments& arguments);
void show(const Arguments& arguments);

void compare(const Arguments& arguments);
void search(const Arguments& arguments);
void study(const Arguments& arguments);

}  // namespace weft::cli
