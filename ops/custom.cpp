#include "weft/ops/custom.hpp"

#include <fmt/core.h>

namespace weft {

Op elementwise(Elementwise definition) {
  if (definition.gradient.arity != definition.value.arity) {
    throw Error(fmt::format("'{}' needs a gradient rule that takes its {} operand(s), then y and dy", definition.name,
                            definition.value.arity));
  }
  return Op({.name = std::move(definition.name),
             .arity = definition.value.arity,
             .formula = std::move(definition.value.call),
             .gradient = std::move(definition.gradient.call),
             .gate = definition.gate,
             .singular = definition.singular});
}

}  // namespace weft
