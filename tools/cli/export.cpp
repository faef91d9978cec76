#include <fmt/format.h>

#include "output.hpp"
#include "weft/models/formats/c_export.hpp"
#include "weft/models/formats/onnx/onnx.hpp"
#include "weft/models/formats/weft_file.hpp"

namespace weft::cli {

void export_model(const Arguments& arguments) {
  const std::filesystem::path path = arguments.output;
  const bool to_c = path.extension() == ".c";
  if (!to_c && path.extension() != ".onnx")
    throw Error(fmt::format("'{}' ends neither in .c nor in .onnx", arguments.output));
  if (!to_c && (arguments.jacobian || arguments.lanes != 0 || !arguments.name.empty()))
    throw Error("--jacobian, --lanes and --name are for C");

  std::vector<std::string> outputs{path};
  if (to_c) outputs.push_back(std::filesystem::path(path).replace_extension(".h"));
  for (const std::string& output : outputs) check_output(output, {arguments.model});
  const Model model = load(arguments.model);
  to_c ? export_c(model, path, {arguments.name, arguments.jacobian, arguments.warmup, arguments.lanes})
       : save_onnx(model, path, arguments.warmup);
  arguments.json ? print_json({{"outputs", outputs}}) : print(fmt::format("saved {}\n", fmt::join(outputs, " and ")));
}

}  // namespace weft::cli
