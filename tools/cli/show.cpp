// The commands that show what a file holds.

#include <fmt/format.h>

#include "options.hpp"
#include "output.hpp"
#include "weft/models/formats/weft_file.hpp"
#include "weft/models/workflows/drawing.hpp"

namespace weft::cli {
namespace {

std::string summary(const Model& model) {
  const GraphOptions& options = model.graph.options();
  std::string text = fmt::format("takes:    {}\npredicts: {}\n", fmt::join(model.input_columns(), ", "),
                                 fmt::join(model.output_columns(), ", "));
  if (model.sequence.declared) {
    text += model.sequence.column.empty()
                ? "rows are the steps of one record\n"
                : fmt::format("rows are the steps of records, labelled by {}\n", model.sequence.column);
  }
  std::size_t total = 0;
  for (const std::string& name : model.graph.weights()) total += model.graph.variable(name).type.shape.size();
  text += fmt::format("\n{} weights in {}, seed {}", total, to_string(options.precision), options.seed);
  if (options.members > 1) text += fmt::format(", for each of {} members", options.members);
  text += "\n" + describe_weights(model) + "\n";
  for (const History& stage : model.history) text += describe(stage) + "\n";
  return text;
}

class ShowCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override { return {"show", "Print what a model holds", "strength.weft"}; }

  void declare(Parser& parser) override { parser.file("MODEL.weft", model_); }

  void run(const Invocation& invocation) override {
    const Model model = load(model_);
    print(invocation.json ? as_json(model) + "\n" : summary(model));
  }

 private:
  std::string model_;
};

class GraphCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"graph", "Draw a model file or a trained model, as Graphviz text",
            "tank.toml --stage 1 | dot -Tsvg > tank.svg"};
  }

  void declare(Parser& parser) override {
    parser.flag("--gradients", request_.gradients, "Draw the loss and its gradients");
    parser.count("--unroll", &request_.steps, "Unroll this many time steps");
    parser.count("--stage", &stage_, "Draw this stage's loss, counting from 1, with what it freezes");
    parser.option("--dump", "PASS", &pass_,
                  "Print what this pass of the compiler makes of the prediction, or of the stage");
    model_.declare(parser, "MODEL");
  }

  [[nodiscard]] Footprint footprint() const override { return {{}, model_.plants}; }

  void run(const Invocation& invocation) override {
    if (!model_.names_model_file() && stage_ != 0) throw Error("--stage needs a model file, which holds the losses");
    const auto text_of = [&](const auto& model, auto... stage) {
      return pass_.empty() ? draw(model, request_, stage...) : dump_pass(model, pass_, stage...);
    };
    const std::string text = model_.names_model_file() ? text_of(ModelFile(model_.path, model_.overrides()), stage_)
                                                       : text_of(load(model_.path));
    print_result(invocation, fmt::format(R"({{"{}":{}}})", pass_.empty() ? "graphviz" : "dump", json_string(text)),
                 text);
  }

 private:
  ModelFileOptions model_;
  DrawOptions request_;
  std::size_t stage_ = 0;
  std::string pass_;
};

class DataCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"data", "Print a table, or the one that a model file trains on, as Weft reads it",
            "readings.xlsx --marker -200"};
  }

  void declare(Parser& parser) override { file_.declare(parser, "FILE"); }

  [[nodiscard]] Footprint footprint() const override { return {{}, file_.plants}; }

  void run(const Invocation& invocation) override {
    print_table(invocation, file_.names_model_file() ? ModelFile(file_.path, file_.overrides()).learner().table()
                                                     : file_.tables.read(file_.path));
  }

 private:
  ModelFileOptions file_;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<ShowCommand>(); }
std::unique_ptr<Command> graph_command() { return std::make_unique<GraphCommand>(); }
std::unique_ptr<Command> data_command() { return std::make_unique<DataCommand>(); }

}  // namespace weft::cli
