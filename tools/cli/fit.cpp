#include "weft/models/workflows/fit/fit.hpp"

#include <cmath>

#include <fmt/core.h>

#include "input.hpp"
#include "run.hpp"
#include "weft/models/io/files.hpp"

namespace weft::cli {
namespace {

std::string as_text(const Fitted& fitted) {
  const bool classifies = fitted.held_out.columns[0].accuracy.has_value();
  std::vector<std::vector<std::string>> rows{
      {classifies ? "held-out accuracy" : "held-out RMSE", "model", "linear", classifies ? "commonest" : "mean"}};
  for (std::size_t n = 0; n < fitted.held_out.columns.size(); ++n) {
    auto& row = rows.emplace_back(1, fitted.held_out.columns[n].column);
    for (const Scores* scores : {&fitted.held_out, &fitted.linear, &fitted.mean}) {
      const ColumnScore score = scores->columns.empty() ? ColumnScore{.rmse = std::nan("")} : scores->columns[n];
      row.push_back(score.accuracy ? fmt::format("{:.1f}%", 100 * *score.accuracy) : brief(score.rmse));
    }
  }
  const std::optional<double> one_step = fitted.held_out.mse_one_step;
  const std::string kind =
      one_step ? fmt::format(
                     "That is free-running{}. One step ahead, given the error before, it is {}.\n",
                     fitted.predictions.warmup > 0 ? fmt::format(", with --warmup {}", fitted.predictions.warmup) : "",
                     brief(std::sqrt(*one_step)))
               : "";
  if (fitted.mean_is_as_good) return aligned(rows) + kind + "The inputs do not help: a constant is as good.\n";
  return aligned(rows) + kind + (fitted.linear_is_as_good ? "A linear model is as good on these data.\n" : "");
}

}  // namespace

void fit(const Arguments& arguments) {
  Run run(arguments);
  run.check_outputs({arguments.data}, {arguments.model});
  const Table table = read_data(arguments);
  const FitOptions options{.targets = arguments.targets,
                           .inputs = arguments.inputs,
                           .sequence = arguments.sequence,
                           .group = arguments.group,
                           .time = arguments.time,
                           .keeps_outliers = arguments.keeps_outliers,
                           .seed = arguments.seed.value_or(0),
                           .file = data_file_of(arguments),
                           .run = run.options()};
  const Fitted fitted = weft::fit(table, options);
  run.save(fitted.model, table, fitted.predictions.warmup, &fitted.predictions);
  if (!arguments.model.empty()) write_atomically(arguments.model, fitted.model.recipe);

  for (const std::string& text : fitted.notes) {
    if (std::ranges::count(table.remarks().notes, text) == 0) note(text);
  }
  if (!arguments.json) return print(fmt::format("{}saved {}\n", as_text(fitted), arguments.output));
  print_json({{"output", arguments.output},
              {"held_out", to_json(fitted.held_out)},
              {"warmup", fitted.predictions.warmup},
              {"linear", to_json(fitted.linear)},
              {"mean", to_json(fitted.mean)},
              {"linear_is_as_good", fitted.linear_is_as_good},
              {"mean_is_as_good", fitted.mean_is_as_good},
              {"notes", fitted.notes}});
}

}  // namespace weft::cli
