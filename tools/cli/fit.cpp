#include <cmath>

#include <fmt/core.h>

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

class FitCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"fit", "Choose and train a model of a table or a dynamic system",
            "mixes.csv --target strength -o strength.weft"};
  }

  void declare(Parser& parser) override {
    parser.file("DATA", data_);
    parser.columns("--target", request_.targets, "The columns to predict", Need::required);
    parser.columns("--inputs", request_.inputs, "The columns to predict them from (default: all others)");
    parser.option("--group", "COLUMN", &request_.group,
                  "Rows with the same value here are held out together, or are one record");
    parser.option("--time", "COLUMN", &request_.time, "The column of times or dates, where it is not found by itself");
    parser.flag("--sequence", request_.sequence, "The rows are the steps of a dynamic system");
    choice_.declare(parser);
  }

  [[nodiscard]] Footprint footprint() const override { return {{choice_.save.output, choice_.save.report}}; }

  void run(const Invocation& invocation) override {
    Run run(choice_.save, invocation);
    run.check_outputs({data_}, {{choice_.model_file, ".toml"}});
    request_.keeps_outliers = choice_.keeps_outliers;
    request_.seed = choice_.seed;
    request_.file = choice_.data_file(data_);
    request_.run = run.options(choice_.device.executor());
    const Table table = choice_.tables.read(data_);

    const Fitted fitted = fit(table, request_);
    run.save(fitted.model, [&](const ReportOptions& page) { return report(fitted, table, page); });
    if (!choice_.model_file.empty()) write_atomically(choice_.model_file, fitted.model.recipe);
    note_all(fitted.notes);
    print_saved(invocation, choice_.save.output, as_json(fitted), as_text(fitted));
  }

 private:
  std::string data_;
  FitOptions request_;
  ChoiceOptions choice_;
};

}  // namespace

std::unique_ptr<Command> fit_command() { return std::make_unique<FitCommand>(); }

}  // namespace weft::cli
