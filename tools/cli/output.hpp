#pragma once

#include "command.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/report/json.hpp"
#include "weft/models/report/report.hpp"

// What several commands print and write.
namespace weft::cli {

/// To standard output. Throws if it cannot be written.
void print(std::string_view text);
/// To standard error.
void note(const std::string& text);
/// Those that it has not given before.
void note_all(const Strings& notes);
/// A JSON object, or else text, as the user has asked.
void print_result(const Invocation& invocation, const std::string& json, const std::string& text);
/// The same for a command that has saved `output`, which it adds to either.
void print_saved(const Invocation& invocation, const std::string& output, const std::string& json = "{}",
                 const std::string& text = {});
/// Text as JSON.
std::string json_string(const std::string& text);
void print_table(const Invocation& invocation, const Table& table);

/// Cells in aligned columns: the first `labels` to the left, and the others to the right.
std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t labels = 1);
/// Whether all its weights are single numbers, and so are worth printing.
bool is_equation(const Model& model);

/// A row for each weight: its shape or, for a single number, its value and any standard error.
std::string describe_weights(const Model& model);
std::string describe(const History& history);
std::string describe(const Scores& scores);
std::string describe_plant_calls(std::optional<std::size_t> calls);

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

using PageMaker = std::function<std::string(const ReportOptions&)>;
/// Writes the page that `make` gives about `subject`, unless `page` is empty.
void write_report(const std::string& page, const std::filesystem::path& subject, const Invocation& invocation,
                  const PageMaker& make);

/// Refuses a path that cannot be written, is one of `others`, or holds a file of another kind than `extension` says.
/// An empty path is no output.
void check_output(const std::filesystem::path& path, std::string_view extension,
                  const std::vector<std::filesystem::path>& others);

}  // namespace weft::cli
