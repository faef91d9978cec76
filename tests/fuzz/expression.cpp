// Parses the input as an expression, and builds it as the equation of a net.

#include "weft/models/spec/expression.hpp"

#include <algorithm>

#include "weft/models/spec/model_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) try {
  using namespace weft;
  const std::string text(bytes, size);
  const Expression expression = Expression::parse(text, {});
  // Sizes within the limits may rightly take gigabytes.
  const auto is_large = [](const Expression::Part& part) {
    return part.number > 12 || part.text == "^" || part.text == "exp";
  };
  if (size > 120 || std::ranges::any_of(expression.parts, is_large)) return 0;

  static const Table table({{"a", std::vector{1.0, 2.0, 4.0}}, {"b", std::vector{0.0, 1.0, 0.5}}});
  const ModelSpec spec{.data = {.sequence = true},
                       .nets = {{"f", Equations{{"h", text}, {"y", "sum(h)"}}}},
                       .predict = {{"b", "f(a)"}},
                       .stages = {{.loss = "sse(f(a), b)"}}};
  std::ignore = ModelFile(spec, {.table = table});
  return 0;
} catch (const weft::Error&) {
  return 0;
}
