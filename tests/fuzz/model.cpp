// Loads the input as a .weft file with its checksum mended, as a forger would, and predicts a row if the model is
// small.

#include <algorithm>

#include "weft/graph/ir/walk.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/formats/weft_file.hpp"
#include "weft/models/io/safetensors.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) try {
  using namespace weft;
  storage::Safetensors file = storage::Safetensors::decode({bytes, size});
  if (file.metadata.contains("weft.model")) file.seal("weft.model");
  const Model model = decode_model(file.encode(), "fuzz.weft");

  const auto is_large = [](const Value& node) { return numbers_per_row(node) > 1000 || node.delay() > 100; };
  if (std::ranges::any_of(evaluation_order(model.outputs()), is_large)) return 0;
  Predictor predictor(model, {.executor = {.backend = Backend::interpreter}});
  std::vector<double> output(predictor.outputs().size());
  predictor.step(std::vector<double>(predictor.inputs().size(), 1), output);
  return 0;
} catch (const weft::Error&) {
  return 0;
} catch (const weft::Failure&) {
  return 0;
}
