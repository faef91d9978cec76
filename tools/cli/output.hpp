#pragma once

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/report/report.hpp"

// What several commands print and write.
namespace weft::cli {

using Json = nlohmann::ordered_json;

/// To standard output. Throws if it cannot be written.
void print(std::string_view text);
/// To standard error.
void note(const std::string& text);
void print_json(const Json& json);
void print_table(const Table& table, bool as_json);

/// Cells in aligned columns: the first `labels` to the left, and the others to the right.
std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t labels = 1);
/// Those of the last stage, for a model of one member.
std::map<std::string, double> standard_errors(const Model& model);
/// Whether all its weights are single numbers, and so are worth printing.
bool is_equation(const Model& model);

/// A row for each weight: its shape or, for a single number, its value and any standard error.
std::string describe_weights(const Model& model);
std::string describe(const History& history);
Json to_json(const History& history);
std::string describe(const Scores& scores);
Json to_json(const Scores& scores);

/// One line on standard error that overwrites itself, if that is a terminal.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  static bool is_visible();
  /// `done` is the share of the work that took `seconds`.
  void show(const std::string& text, double done, double seconds);
  /// A function that shows how many of a number of `things` are done.
  std::function<void(std::size_t, std::size_t)> counter(const std::string& things);
  void clear() noexcept;

 private:
  bool shown_ = false;
};

/// Writes the page that `make` gives, if `--report` asks for one.
void write_report(const Arguments& arguments, const std::function<std::string(const ReportOptions&)>& make);

/// Refuses a path that cannot be written, or that is one of `others`.
void check_output(const std::filesystem::path& path, const std::vector<std::filesystem::path>& others);

}  // namespace weft::cli
