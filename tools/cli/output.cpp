#include "output.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "weft/models/data/readers/csv.hpp"
#include "weft/models/io/files.hpp"
#include "weft/models/workflows/statistics.hpp"

namespace weft::cli {
namespace {

std::size_t characters(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

std::string describe_outcome(const char* whose, double mse) {
  return fmt::format("{}: RMSE {} ({:.1f} bits)\n", whose, brief(std::sqrt(mse)), bits_of_mse(mse));
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Failure("cannot write the output: " + std::generic_category().message(errno));
  }
}

void note(const std::string& text) { fmt::print(stderr, "note: {}\n", with_flags(text)); }

void note_all(const Strings& notes) {
  static std::set<std::string> said;
  for (const std::string& text : notes) {
    if (said.insert(text).second) note(text);
  }
}

void print_result(const Invocation& invocation, const std::string& json, const std::string& text) {
  print(invocation.json ? with_flags(json) + "\n" : text);
}

void print_saved(const Invocation& invocation, const std::string& output, const std::string& json,
                 const std::string& text) {
  print_result(invocation,
               fmt::format(R"({{"output":{}{}{})", json_string(output), json == "{}" ? "" : ",", json.substr(1)),
               fmt::format("{}saved {}\n", text, output));
}

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void print_table(const Invocation& invocation, const Table& table) {
  print(invocation.json ? as_json(table) + "\n" : to_csv(table));
}

std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t labels) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t n = 0; n < row.size(); ++n) widths[n] = std::max(widths[n], characters(row[n]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t n = 0; n < row.size(); ++n) {
      const std::string padding(widths[n] - characters(row[n]), ' ');
      text += (n < labels ? row[n] + padding : padding + row[n]) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

bool is_equation(const Model& model) {
  const std::vector<std::string> names = model.graph.weights();
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    return model.graph.variable(name).values.size() == 1;
  });
}

std::string describe_weights(const Model& model) {
  const std::map<std::string, double> errors = model.standard_errors();
  std::vector<std::vector<std::string>> rows;
  for (const std::string& name : model.graph.weights()) {
    const Variable& weight = model.graph.variable(name);
    const int digits = weight.type.precision == Precision::float32 ? 7 : 12;
    auto& row = rows.emplace_back(std::vector{name, weight.values.size() == 1
                                                        ? fmt::format("= {:.{}g}", weight.values[0], digits)
                                                        : to_string(weight.type.shape)});
    if (const auto error = errors.find(name); error != errors.end()) {
      row.push_back(std::isinf(error->second) ? "not determined by the data" : "+- " + brief(error->second));
    }
    if (weight.role == Variable::Role::frozen) row.emplace_back("frozen");
  }
  std::string text = aligned(rows, 4);
  const auto is_scaled = [](const Group& group) {
    return std::ranges::any_of(group.features,
                               [](const Feature& f) { return f.origin != 0 || f.unit != 1 || f.base != 0; });
  };
  const auto is_printed = [](const std::vector<std::string>& row) { return row[1].starts_with('='); };
  if (std::ranges::any_of(rows, is_printed) && std::ranges::any_of(model.groups, is_scaled))
    text += "These act on scaled columns, so they are not in the data's units; scale = \"none\" keeps those.\n";
  if (!errors.empty() && model.history.back().members[0].has_serial_residuals)
    text += "The residuals follow one another from row to row, and the standard errors allow for that.\n";
  return text;
}

std::string describe(const History& history) {
  std::vector<double> epochs;
  std::vector<double> scores;
  std::map<Ending, std::size_t> endings;
  for (const Outcome& outcome : history.members) {
    epochs.push_back(static_cast<double>(outcome.epochs));
    scores.push_back(outcome.score);
    ++endings[outcome.ending];
  }
  const bool are_many = history.members.size() > 1;
  std::string text = fmt::format("stage {}: {} epochs, score {}", history.stage, spread_of(epochs).median,
                                 brief(spread_of(scores).median));
  if (are_many) text += fmt::format(" (medians of {} members)", history.members.size());
  constexpr std::array reasons{"",
                               "met the target",
                               "ran out of patience",
                               "fell steeply",
                               "converged",
                               "stalled, since a constant has no effect where it stands",
                               "interrupted",
                               "diverged"};
  for (const auto& [ending, count] : endings) {
    if (ending == Ending::epochs) continue;
    text +=
        fmt::format(", {}{}", are_many ? fmt::format("{} ", count) : "", reasons.at(static_cast<std::size_t>(ending)));
  }
  return text;
}

std::string describe(const Scores& scores) {
  constexpr std::size_t most_columns = 20;
  std::vector<std::vector<std::string>> rows{{"column", "RMSE", "MAE", "largest", "R2"}};
  std::string text;
  for (const ColumnScore& score : scores.columns.empty() ? scores.outcomes : scores.columns) {
    if (score.accuracy) {
      text += fmt::format("{}: {:.1f}% right\n", score.column, 100 * *score.accuracy);
    } else if (rows.size() <= most_columns) {
      rows.push_back({score.column, brief(score.rmse), brief(score.mae), brief(score.largest), brief(score.r2)});
    }
  }
  if (rows.size() > 1) text = aligned(rows) + text;
  if (scores.columns.size() > most_columns && scores.mse) {
    text += fmt::format("all {} columns: RMSE {} (--json lists each)\n", scores.columns.size(),
                        brief(std::sqrt(*scores.mse)));
  }
  if (scores.mse_one_step)
    text += fmt::format("one step ahead, given the error before: RMSE {}\n", brief(std::sqrt(*scores.mse_one_step)));
  if (scores.mse_alone && scores.mse) {
    constexpr double telling_growth = 5;
    const double growth = *scores.mse_alone / *scores.mse;
    text += fmt::format("each row alone: {} times the mean squared error{}\n", brief(growth),
                        growth > telling_growth ? "; the model relies on the order of the rows" : "");
  }
  if (scores.mse_on_plant) text += describe_outcome("outcome on the plant", *scores.mse_on_plant);
  if (scores.mse_judged) text += describe_outcome("by an independent forward model", *scores.mse_judged);
  if (scores.mse_expected) text += describe_outcome("as the forward model expects it", *scores.mse_expected);
  return text;
}

std::string describe_plant_calls(std::optional<std::size_t> calls) {
  return calls ? fmt::format("plant calls in training: {}\n", *calls) : "";
}

bool StatusLine::is_visible() { return isatty(STDERR_FILENO) != 0; }

void StatusLine::show(const std::string& text, double done, double seconds) {
  if (!is_visible()) return;
  const auto left = std::lround(seconds * (1 - done) / done);
  fmt::print(stderr, "\r{}, {}:{:02} left\x1b[K", text, left / 60, left % 60);
  shown_ = true;
}

std::function<void(std::size_t, std::size_t)> StatusLine::counter(const std::string& things) {
  return [this, things, start = std::chrono::steady_clock::now()](std::size_t done, std::size_t total) mutable {
    const auto now = std::chrono::steady_clock::now();
    show(fmt::format("{} of {} {}", done, total, things), static_cast<double>(done) / static_cast<double>(total),
         std::chrono::duration<double>(now - start).count());
    if (done == total) start = now;
  };
}

void StatusLine::clear() noexcept {
  if (shown_) std::ignore = std::fputs("\r\x1b[K", stderr);
  shown_ = false;
}

void write_report(const std::string& page, const std::filesystem::path& subject, const Invocation& invocation,
                  const PageMaker& make) {
  if (!page.empty()) write_atomically(page, make({subject.filename(), invocation.command_line}));
}

void check_output(const std::filesystem::path& path, std::string_view extension,
                  const std::vector<std::filesystem::path>& others) {
  if (path.empty()) return;
  for (const std::filesystem::path& other : others) {
    if (other.empty()) continue;
    if (exists(path) && exists(other) ? equivalent(path, other)
                                      : weakly_canonical(absolute(path)) == weakly_canonical(absolute(other))) {
      throw Error(fmt::format("the output '{}' is also an input, or another output", path.string()), {},
                  "choose another name");
    }
  }
  static const std::set<std::filesystem::path> kinds{".weft", ".onnx", ".toml", ".html", ".c",  ".h",
                                                     ".csv",  ".tsv",  ".xlsx", ".mat",  ".wav"};
  if (path.extension() != extension && kinds.contains(path.extension()) && is_regular_file(path)) {
    throw Error(fmt::format("'{}' would be replaced by a {} file", path.string(), extension), {},
                "choose another name");
  }
  require_writable(path);
}

}  // namespace weft::cli
