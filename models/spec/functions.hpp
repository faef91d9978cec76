#pragma once

#include <optional>
#include <variant>

#include "weft/models/data/group.hpp"
#include "weft/models/spec/expression.hpp"

namespace weft {

/// What a part of an expression stands for. Numbers stay in float64, outside the graph, for as long as they can.
using Term = std::variant<double, Value, Group>;

Value as_value(const Term& term, Graph& graph);
/// Refuses a number that is not whole, or is less than `least`. `what` names it.
std::size_t as_count(double number, std::size_t least, const std::string& what);

bool is_function(const std::string& name);
bool makes_weights(const std::string& function);
std::vector<std::string> function_names();

/// Applies the function of `call`. Any weights get the name `weights`; if that is empty, none may be made.
Term call_function(const Expression::Part& call, const std::vector<Term>& arguments, Graph& graph,
                   const std::string& weights);

}  // namespace weft
