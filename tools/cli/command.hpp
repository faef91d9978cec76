#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace CLI {
class App;
}
namespace weft {
class Ranks;
}

namespace weft::cli {

using Strings = std::vector<std::string>;

/// Where a command declares its arguments.
class Parser {
 public:
  enum class Need : bool { optional, required };
  /// A list takes one value each time that its option is given.
  using Target = std::variant<std::string*, Strings*, double*, std::optional<double>*>;

  explicit Parser(CLI::App& app) : app_(app) {}

  void file(const char* name, std::string& target, Need need = Need::required);
  void flag(const char* name, bool& target, const char* help);
  void option(const std::string& name, const char* form, Target target, const char* help, Need need = Need::optional);
  void count(const char* name, std::variant<std::size_t*, std::optional<std::size_t>*> target, const char* help);
  void columns(const char* name, Strings& target, const char* help, Need need = Need::optional);
  /// The options from here on are listed under this heading.
  void heading(const char* text);

 private:
  CLI::App& app_;
};

/// What a command touches beside its own process.
struct Footprint {
  Strings outputs;
  Strings simulators;
  /// The most ranks of an MPI job that can share its work; 0 if it cannot be shared.
  std::size_t most_ranks = 0;
};

/// What every command is given.
struct Invocation {
  std::string command_line;  // for reports
  bool json = false;
  Ranks* ranks = nullptr;  // that share the work
};

class Command {
 public:
  struct Help {
    const char* name;
    const char* summary;
    const char* example;
  };

  virtual ~Command() = default;
  [[nodiscard]] virtual Help help() const = 0;
  virtual void declare(Parser& parser) = 0;
  [[nodiscard]] virtual Footprint footprint() const { return {}; }
  virtual void run(const Invocation& invocation) = 0;
};

std::unique_ptr<Command> fit_command();
std::unique_ptr<Command> invert_command();
std::unique_ptr<Command> train_command();
std::unique_ptr<Command> search_command();
std::unique_ptr<Command> study_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> eval_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> graph_command();
std::unique_ptr<Command> data_command();

/// Runs the command that the arguments name. Returns false if they are not understood.
bool dispatch(int argc, char** argv);
/// Runs a command once, however many ranks were started with it, and with its outputs locked.
void launch(Command& command, Invocation invocation);
/// The library names an option by its keyword, as in `close_gaps`. This gives it as it is typed: --close-gaps.
std::string with_flags(const std::string& message);

}  // namespace weft::cli
