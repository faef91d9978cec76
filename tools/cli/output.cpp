#include "output.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/format.h>
#include <unistd.h>

#include "weft/models/data/readers/csv.hpp"
#include "weft/models/formats/weft_file.hpp"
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

void note(const std::string& text) { fmt::print(stderr, "note: {}\n", text); }

void print_json(const Json& json) { print(json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"); }

void print_table(const Table& table, bool as_json) {
  if (!as_json) return print(to_csv(table));
  Json columns;
  for (const std::string& name : table.names()) {
    const Table::Column& column = table.column(name);
    Json& cells = columns[name] = Json::array();
    const bool is_text = column.is_text();
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const bool is_empty = column.is_missing(row) || !column.has_label(row);
      cells.push_back(is_empty
                          ? Json()
                          : (is_text || !column.has_number(row) ? Json(column.label(row)) : Json(column.number(row))));
    }
  }
  print_json({{"columns", std::move(columns)}});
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

std::map<std::string, double> standard_errors(const Model& model) {
  if (model.history.empty() || model.graph.options().members > 1) return {};
  return model.history.back().members[0].standard_errors;
}

bool is_equation(const Model& model) {
  const std::vector<std::string> names = model.graph.weights();
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    return model.graph.variable(name).values.size() == 1;
  });
}

std::string describe_weights(const Model& model) {
  const std::map<std::string, double> errors = standard_errors(model);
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

Json to_json(const History& history) { return Json::parse(as_json(history)); }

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

Json to_json(const Scores& scores) {
  Json json{{"rows", scores.rows}, {"columns", Json::object()}};
  for (const auto& [key, columns] : {std::pair("columns", &scores.columns), {"outcomes", &scores.outcomes}}) {
    for (const ColumnScore& s : *columns) {
      json[key][s.column] = s.accuracy ? Json{{"accuracy", *s.accuracy}}
                                       : Json{{"rmse", s.rmse}, {"mae", s.mae}, {"largest", s.largest}, {"r2", s.r2}};
    }
  }
  if (scores.mse) json["rmse"] = std::sqrt(*scores.mse);
  if (scores.mse_one_step) json["rmse_one_step"] = std::sqrt(*scores.mse_one_step);
  if (scores.mse_alone) json["rmse_rows_alone"] = std::sqrt(*scores.mse_alone);
  for (const auto& [key, mse] : {std::pair("plant", scores.mse_on_plant),
                                 {"independent_forward_model", scores.mse_judged},
                                 {"forward_model", scores.mse_expected}}) {
    if (mse) json[key] = {{"rmse", std::sqrt(*mse)}, {"bits", bits_of_mse(*mse)}};
  }
  return json;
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

void write_report(const Arguments& arguments, const std::function<std::string(const ReportOptions&)>& make) {
  if (arguments.report.empty()) return;
  const std::filesystem::path subject = arguments.output.empty() ? arguments.model : arguments.output;
  write_atomically(arguments.report, make({subject.filename(), arguments.command_line, arguments.warmup}));
}

void check_output(const std::filesystem::path& path, const std::vector<std::filesystem::path>& others) {
  for (const std::filesystem::path& other : others) {
    if (other.empty()) continue;
    if (exists(path) && exists(other) ? equivalent(path, other)
                                      : weakly_canonical(absolute(path)) == weakly_canonical(absolute(other))) {
      throw Error(fmt::format("the output '{}' is also an input, or another output", path.string()), {},
                  "choose another name");
    }
  }
  require_writable(path);
}

}  // namespace weft::cli
