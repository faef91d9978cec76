#pragma once

// Private to storage/.

#include <nlohmann/json.hpp>

#include "weft/graph/ir/graph.hpp"

namespace weft::storage {

using Json = nlohmann::json;

/// Refuses repeated keys, which would otherwise hide one another, and nesting that would exhaust the stack.
Json parse(std::string_view text);

/// JSON has no NaN or infinity, so those are written as text.
Json from_number(double number);
double to_number(const Json& json);
/// A whole number from 0 up to, but not including, `end`.
std::size_t to_count(const Json& json, std::size_t end = std::numeric_limits<std::size_t>::max());

Json from_shape(Shape shape);
Shape to_shape(const Json& json);
Precision to_precision(const Json& json);

}  // namespace weft::storage
