#include "weft/models/workflows/invert/invert.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/core.h>

#include "input.hpp"
#include "run.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/io/files.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

InvertOptions options_of(const Arguments& arguments) {
  InvertOptions options{.designs = arguments.inputs,
                        .responses = arguments.targets,
                        .constraints = arguments.constraints,
                        .cost = arguments.cost,
                        .stays_near_data = !arguments.anywhere,
                        .keeps_outliers = arguments.keeps_outliers,
                        .effort = arguments.effort,
                        .seed = arguments.seed.value_or(0),
                        .file = data_file_of(arguments)};
  options.plant_calls = arguments.plant_calls.value_or(options.plant_calls);
  for (const std::string& text : arguments.bounds) {
    const auto [column, range] = assignment(text, "--bounds", "COLUMN=LOW:HIGH");
    const std::size_t colon = range.find(':');
    const std::pair ends{parse_number(range.substr(0, colon)), parse_number(range.substr(colon + 1))};
    if (colon == std::string::npos || !(ends.first <= ends.second))
      throw Error(fmt::format("--bounds takes COLUMN=LOW:HIGH, not '{}'", text));
    options.bounds[column] = ends;
  }
  for (const std::string& text : arguments.fixed) {
    const auto [column, value] = assignment(text, "--fixed", "COLUMN=VALUE");
    options.values[column] = {value};
  }
  for (const std::string& text : arguments.discrete) {
    const auto [column, list] = assignment(text, "--discrete", "COLUMN=A,B,C");
    boost::split(options.values[column], list, boost::is_any_of(","));
  }
  if (!arguments.forward.empty())
    options.forward = fs::proximate(arguments.forward, fs::absolute(options.file.model_file).parent_path());
  return options;
}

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
      inverted.inverse.rows, to_string(inverted.witness), aligned(rows),
      inverted.witness == Witness::plant ? "" : " No figure is below the independent model's own.");
}

}  // namespace

void invert(const Arguments& arguments) {
  Run run(arguments);
  InvertOptions options = options_of(arguments);
  options.run = run.options();
  const std::optional<Table> data = arguments.data.empty() ? std::nullopt : std::optional(read_data(arguments));

  // The model file needs a table that has the plant's samples, and lacks the rows that were held out.
  const fs::path samples = arguments.model.empty() ? "" : fs::path(arguments.model).replace_extension("samples.csv");
  options.file.path = samples.empty() ? "samples.csv" : samples.filename();
  std::erase_if(options.file.format, [](const auto& entry) { return entry.first != "labels"; });
  run.check_outputs({arguments.data, arguments.forward}, {arguments.model, samples, arguments.plant_log});
  if (!arguments.plant.empty()) {
    const auto columns = [&](const std::vector<std::string>& patterns) {
      return data ? data->expand(patterns) : patterns;
    };
    options.plant = simulator_of(arguments, arguments.plant)
                        .as_plant("simulator", columns(options.designs), columns(options.responses));
  }

  const Inverted inverted = weft::invert(data, options);
  run.save(inverted.model, inverted.held_out);
  if (!samples.empty()) write_atomically(samples, to_csv(inverted.data));
  if (!arguments.model.empty()) write_atomically(arguments.model, inverted.model.recipe);
  for (const std::string& text : inverted.notes) note(text);

  const std::size_t calls = inverted.model.inversion.value_or(Inversion()).plant_calls;
  if (!arguments.json) {
    return print(fmt::format("{}{}saved {}\n", as_text(inverted),
                             options.plant ? fmt::format("plant calls: {}\n", calls) : "", arguments.output));
  }
  print_json({{"output", arguments.output},
              {"judge", inverted.witness == Witness::plant ? "plant" : "independent_forward_model"},
              {"inverse", to_json(inverted.inverse)},
              {"direct_inverse", to_json(inverted.direct)},
              {"forward_model", to_json(inverted.forward)},
              {"plant_calls", calls},
              {"plant_failures", options.plant ? options.plant->failures() : 0},
              {"notes", inverted.notes}});
}

}  // namespace weft::cli
