#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

#include "run.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/io/files.hpp"

namespace weft::cli {
namespace {

std::string as_text(const Inverted& inverted) {
  constexpr std::size_t most_columns = 20;
  std::vector<std::vector<std::string>> rows{{"RMSE", "inverse", "direct inverse", "forward model"}};
  for (std::size_t n = 0; n < std::min(inverted.forward.columns.size(), most_columns); ++n) {
    rows.push_back({inverted.forward.columns[n].column, brief(inverted.inverse.outcomes[n].rmse),
                    brief(inverted.direct.outcomes[n].rmse), brief(inverted.forward.columns[n].rmse)});
  }
  const auto overall = [](const Scores& scores) { return brief(scores.overall_rmse()); };
  if (rows.size() > 2)
    rows.push_back({"all", overall(inverted.inverse), overall(inverted.direct), overall(inverted.forward)});
  return fmt::format(
      "The responses of the designs for {} held-out targets, by {}:\n{}"
      "The forward model's own error is on held-out rows of the data.{}\n",
      inverted.inverse.rows, to_string(inverted.source), aligned(rows),
      inverted.source == OutcomeSource::plant ? "" : " No figure is below the independent model's own.");
}

class InvertCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"invert", "Train a model that gives the design for a wanted response",
            "rods.csv --design height,gap --response red,green -o rods.weft"};
  }

  void declare(Parser& parser) override {
    parser.file("DATA", data_, Need::optional);
    parser.columns("--design", request_.designs, "The columns that can be chosen", Need::required);
    parser.columns("--response", request_.responses, "The columns that follow from them", Need::required);
    parser.option("--bounds", "COLUMN=LOW:HIGH", &bounds_, "In place of the data's range");
    parser.option("--fixed", "COLUMN=VALUE", &fixed_, "Hold a column of the design still");
    parser.option("--discrete", "COLUMN=A,B,C", &discrete_, "The only values that a column may take");
    parser.option("--require", "INEQUALITY", &request_.constraints, "Such as 'gap + diameter < period'");
    parser.option("--minimise,--minimize", "EXPRESSION", &request_.cost,
                  "A cost, among the designs that meet a target");
    parser.flag("--anywhere", anywhere_, "Let designs leave the places where the data has points");
    parser.option("--forward", "MODEL", &request_.forward, "Invert this .weft or .onnx model, rather than fit one");
    parser.option("--plant", "COMMAND", &plant_,
                  "A simulator, for samples and the final score (2,000 calls by default)");
    simulator_.declare(parser);
    parser.option("--effort", "X", &request_.effort, "Train this many times as long");
    choice_.declare(parser);
  }

  [[nodiscard]] Footprint footprint() const override { return {{choice_.save.output, choice_.save.report}, {plant_}}; }

  void run(const Invocation& invocation) override {
    Run run(choice_.save, invocation);
    // The model file needs a table that has the plant's samples, and lacks the rows that were held out.
    const std::string& model_file = choice_.model_file;
    const std::string samples =
        model_file.empty() ? "" : std::filesystem::path(model_file).replace_extension("samples.csv");
    run.check_outputs({data_, request_.forward}, {{model_file, ".toml"}, {samples, ".csv"}, {simulator_.log, ".csv"}});
    parse_rules();
    request_.stays_near_data = !anywhere_;
    request_.keeps_outliers = choice_.keeps_outliers;
    request_.simulator = simulator_.simulator(plant_, choice_.save);
    request_.plant_calls = simulator_.calls.value_or(request_.plant_calls);
    request_.seed = choice_.seed;
    request_.file = choice_.data_file(samples.empty() ? "samples.csv" : samples);
    request_.run = run.options(choice_.device.executor());

    const Inverted inverted =
        invert(data_.empty() ? std::nullopt : std::optional(choice_.tables.read(data_)), request_);
    run.save(inverted.model,
             [&](const ReportOptions& page) { return report(inverted.model, inverted.held_out, page); });
    if (!model_file.empty()) {
      write_atomically(samples, to_csv(inverted.data));
      write_atomically(model_file, inverted.model.recipe);
    }
    note_all(inverted.notes);
    const std::optional<std::size_t> calls = inverted.model.plant_calls();
    print_saved(invocation, choice_.save.output, as_json(inverted),
                as_text(inverted) + (calls ? fmt::format("plant calls: {}\n", *calls) : ""));
  }

 private:
  void parse_rules() {
    for (const std::string& text : bounds_) {
      const auto [column, range] = assignment(text, "--bounds", "COLUMN=LOW:HIGH");
      const std::size_t colon = range.find(':');
      const std::pair ends{parse_number(range.substr(0, colon)), parse_number(range.substr(colon + 1))};
      if (colon == std::string::npos || !(ends.first <= ends.second) || std::isinf(ends.second - ends.first))
        throw Error(
            fmt::format("--bounds takes COLUMN=LOW:HIGH, two finite numbers with the lower first, not '{}'", text));
      request_.bounds[column] = ends;
    }
    for (const std::string& text : fixed_) {
      const auto [column, value] = assignment(text, "--fixed", "COLUMN=VALUE");
      request_.values[column] = {value};
    }
    for (const std::string& text : discrete_) {
      const auto [column, list] = assignment(text, "--discrete", "COLUMN=A,B,C");
      boost::split(request_.values[column], list, boost::is_any_of(","));
    }
  }

  std::string data_;
  InvertOptions request_;
  Strings bounds_;
  Strings fixed_;
  Strings discrete_;
  bool anywhere_ = false;
  std::string plant_;
  SimulatorOptions simulator_;
  ChoiceOptions choice_;
};

}  // namespace

std::unique_ptr<Command> invert_command() { return std::make_unique<InvertCommand>(); }

}  // namespace weft::cli
