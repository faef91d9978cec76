#include "weft/models/workflows/export.hpp"

#include <fmt/format.h>

#include "options.hpp"
#include "output.hpp"
#include "weft/models/formats/weft_file.hpp"

namespace weft::cli {
namespace {

class ExportCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"export", "Write a model as C99 or as ONNX", "strength.weft -o strength.c"};
  }

  void declare(Parser& parser) override {
    parser.file("MODEL.weft", model_);
    parser.option("-o,--output", "FILE.c|FILE.onnx", &output_, "C gets a header beside it", Need::required);
    parser.count("--warmup", &request_.warmup, "Take measurements too, for the first N steps of a record");
    parser.flag("--jacobian", request_.jacobian, "Also compute each output's derivative by each input");
    parser.count("--lanes", &request_.lanes, "Floats in a vector; 1 for a microcontroller (default: this processor's)");
    parser.option("--name", "NAME", &request_.name, "Begins every name in the code (default: the file's)");
  }

  [[nodiscard]] Footprint footprint() const override { return {{output_}}; }

  void run(const Invocation& invocation) override {
    Strings files;
    Strings quoted;
    for (const std::filesystem::path& file : files_of_export(output_)) {
      check_output(file, file.extension().string(), {model_});
      quoted.push_back(json_string(files.emplace_back(file)));
    }
    run_export(load(model_), output_, request_);
    print_result(invocation, fmt::format(R"({{"outputs":[{}]}})", fmt::join(quoted, ",")),
                 fmt::format("saved {}\n", fmt::join(files, " and ")));
  }

 private:
  std::string model_;
  std::string output_;
  CExportOptions request_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace weft::cli
