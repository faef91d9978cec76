// The commands that try a trained model on a table.

#include <fmt/core.h>

#include "options.hpp"
#include "output.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/formats/weft_file.hpp"

namespace weft::cli {
namespace {

struct ModelAndData {
  void declare(Parser& parser, Need need_of_data) {
    parser.file("MODEL.weft", model);
    parser.file("DATA", data, need_of_data);
    declare_warmup(parser, warmup);
    parser.option("--plant", "COMMAND", &plant, "Check an inverse's designs on this simulator");
    simulators.declare(parser);
    tables.declare(parser);
  }

  [[nodiscard]] std::optional<Simulator> simulator() const { return simulators.simulator(plant); }

  std::string model;
  std::string data;
  std::size_t warmup = 0;
  std::string plant;
  SimulatorOptions simulators;
  TableOptions tables;
};

class PredictCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"predict", "Print a model's predictions as CSV", "strength.weft new.csv --interval 0.9"};
  }

  void declare(Parser& parser) override {
    parser.columns("--keep", request_.keep, "Copy these columns of the data into the output");
    parser.option("--interval", "P", &request_.interval,
                  "Add bounds that hold the true value with this chance, such as 0.9");
    parser.flag("--refine", request_.refine, "Polish an inverse's designs, and say what each achieves");
    parser.count("--designs", &request_.designs, "Refine, and give up to this many distinct designs for each target");
    device_.declare_threads(parser);
    given_.declare(parser, Need::required);
  }

  [[nodiscard]] Footprint footprint() const override { return {{}, {given_.plant}}; }

  void run(const Invocation& invocation) override {
    request_.warmup = given_.warmup;
    request_.plant = given_.simulator();
    request_.threads = device_.threads;
    const Model model = load(given_.model);
    const Predicted predicted =
        run_predict(model, given_.tables.read(given_.data, {.keeps_rows = !given_.tables.close_gaps}), request_);
    note_all(predicted.notes);
    print(invocation.json ? as_json(predicted) + "\n" : to_csv(predicted.table));
  }

 private:
  ModelAndData given_;
  PredictRequest request_;
  DeviceOptions device_;
};

class EvalCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override { return {"eval", "Print a model's errors", "strength.weft test.csv"}; }

  void declare(Parser& parser) override {
    declare_by(parser, by_);
    given_.declare(parser, Need::required);
  }

  [[nodiscard]] Footprint footprint() const override { return {{}, {given_.plant}}; }

  void run(const Invocation& invocation) override {
    const Model model = load(given_.model);
    const Evaluated evaluated =
        run_eval(model, given_.tables.read(given_.data), {given_.warmup, by_, given_.simulator()});
    note_all(evaluated.notes);
    std::string text = fmt::format("{} rows:\n{}", evaluated.parts[0].rows, describe(evaluated.parts[0]));
    for (const Scores& part : std::span(evaluated.parts).subspan(1))
      text += fmt::format("\n{} = {}, {} rows:\n{}", by_, part.label, part.rows, describe(part));
    print_result(invocation, as_json(evaluated), text + describe_plant_calls(evaluated.plant_calls));
  }

 private:
  ModelAndData given_;
  std::string by_;
};

class ReportCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"report", "Write a page of charts about a model", "strength.weft test.csv -o strength.html"};
  }

  void declare(Parser& parser) override {
    parser.option("-o,--output", "PAGE.html", &page_, "Where to write it", Need::required);
    given_.declare(parser, Need::optional);
  }

  [[nodiscard]] Footprint footprint() const override { return {{page_}, {given_.plant}}; }

  void run(const Invocation& invocation) override {
    check_output(page_, ".html", {given_.model, given_.data});
    Model model = load(given_.model);
    if (const auto simulator = given_.simulator()) model = checked_on(std::move(model), *simulator);
    std::optional<Table> table;
    if (!given_.data.empty()) {
      note_all(notes_on_warmup(model, given_.warmup));
      table = given_.tables.read(given_.data);
    }
    write_report(page_, given_.model, invocation, [&](ReportOptions page) {
      page.warmup = given_.warmup;
      return report(model, table, page);
    });
    print_saved(invocation, page_);
  }

 private:
  ModelAndData given_;
  std::string page_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<PredictCommand>(); }
std::unique_ptr<Command> eval_command() { return std::make_unique<EvalCommand>(); }
std::unique_ptr<Command> report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace weft::cli
