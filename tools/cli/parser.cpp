// The one file that knows CLI11.

#include <set>
#include <span>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "command.hpp"

namespace weft::cli {
namespace {

std::set<std::string> option_names;  // of all commands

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

void Parser::file(const char* name, std::string& target, Need need) {
  app_.add_option(name, target)->required(need == Need::required)->type_name("");
}

void Parser::flag(const char* name, bool& target, const char* help) { app_.add_flag(name, target, help); }

void Parser::option(const std::string& name, const char* form, Target target, const char* help, Need need) {
  CLI::Option* added = std::visit([&](auto* own) { return app_.add_option(name, *own, help); }, target);
  added->type_name(form)->allow_extra_args(false)->required(need == Need::required);
}

void Parser::count(const char* name, std::variant<std::size_t*, std::optional<std::size_t>*> target, const char* help) {
  const auto is_whole = [](const std::string& text) {
    return text.find_first_not_of("0123456789") == std::string::npos ? "" : "give a whole number, 0 or more";
  };
  CLI::Option* added = std::visit([&](auto* own) { return app_.add_option(name, *own, help); }, target);
  added->check(CLI::Validator(is_whole, ""))->type_name("N");
}

void Parser::columns(const char* name, Strings& target, const char* help, Need need) {
  option(name, "A,B", &target, help, need);
  app_.get_option(name)->delimiter(',');
}

void Parser::heading(const char* text) { app_.option_defaults()->group(text); }

std::string with_flags(const std::string& message) {
  std::string text = message;
  for (const std::string& name : option_names)
    boost::replace_all(text, "`" + boost::replace_all_copy(name, "-", "_") + "`", "--" + name);
  return text;
}

bool dispatch(int argc, char** argv) {
  CLI::App app("Weft trains small networks, and compiles each training run to native code.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1)->get_formatter()->column_width(34);
  Invocation invocation{.command_line = command_line({argv + 1, argv + argc})};
  const std::array commands{fit_command(),     invert_command(), train_command(),   search_command(), study_command(),
                            predict_command(), eval_command(),   compare_command(), report_command(), export_command(),
                            show_command(),    graph_command(),  data_command()};
  for (const std::unique_ptr<Command>& command : commands) {
    const auto [name, summary, example] = command->help();
    CLI::App& own = *app.add_subcommand(name, summary);
    own.callback([&] { launch(*command, invocation); })->footer(fmt::format("Example:\n  weft {} {}", name, example));
    Parser parser(own);
    parser.flag("--json", invocation.json, "Print one JSON object");
    command->declare(parser);
    for (const CLI::Option* option : own.get_options())
      option_names.insert(option->get_lnames().begin(), option->get_lnames().end());
  }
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
