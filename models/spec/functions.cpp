#include "weft/models/spec/functions.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "weft/graph/ir/names.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/models/core/model.hpp"
#include "weft/ops/layers.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

struct Call;

struct Function {
  enum class Sort : std::uint8_t {
    plain,     // of numbers, it gives a number
    shaped,    // always gives a value of the graph
    weighted,  // and makes weights
  };

  /// A last parameter "..." takes any number of further arguments.
  std::vector<std::string> parameters;
  std::size_t required;
  Sort sort;
  std::function<Term(const Call&)> apply;
};

/// A function's arguments, in the order of its parameters.
struct Call {
  [[nodiscard]] bool has(std::size_t n) const { return n < arguments.size() && arguments[n] != nullptr; }
  Value operator[](std::size_t n) const { return as_value(*arguments[n], graph); }
  [[nodiscard]] const Group& group(std::size_t n) const { return std::get<Group>(*arguments[n]); }

  [[nodiscard]] double number(std::size_t n) const {
    if (const auto* constant = std::get_if<double>(arguments[n])) return *constant;
    throw Error(describe(n) + " must be a constant");
  }
  [[nodiscard]] std::size_t count(std::size_t n, std::size_t least = 1) const {
    return as_count(number(n), least, describe(n));
  }
  [[nodiscard]] std::string describe(std::size_t n) const {
    return fmt::format("'{}' of '{}'", function.parameters[n], name);
  }

  const std::string& name;
  const Function& function;
  std::vector<const Term*> arguments;
  Graph& graph;
  const std::string& weights;
};

using Sort = Function::Sort;

Function unary(Value (*f)(const Arg&)) {
  return {{"v"}, 1, Sort::plain, [f](const Call& c) { return f(c[0]); }};
}
Function binary(Value (*f)(const Operand&, const Operand&)) {
  return {{"a", "b"}, 2, Sort::plain, [f](const Call& c) { return f(c[0], c[1]); }};
}
Function paired(Value (*f)(const Arg&, const Arg&), Sort sort = Sort::plain) {
  return {{"a", "b"}, 2, sort, [f](const Call& c) { return f(c[0], c[1]); }};
}
Function layer(Value (*f)(const Arg&, std::size_t, const std::string&)) {
  return {{"v", "n"}, 2, Sort::weighted, [f](const Call& c) { return f(c[0], c.count(1), c.weights); }};
}

Term join(const Call& c) {
  std::vector<double> numbers;
  while (c.has(numbers.size()) && std::holds_alternative<double>(*c.arguments[numbers.size()]))
    numbers.push_back(c.number(numbers.size()));
  if (!c.has(numbers.size())) return c.graph.constant(numbers);
  std::vector<Arg> parts;
  while (c.has(parts.size())) parts.emplace_back(c[parts.size()]);
  return concat(parts);
}

Term width_of(const Call& c) {
  return static_cast<double>(std::holds_alternative<Group>(*c.arguments[0]) ? c.group(0).width() : c[0].width());
}

Term delay(const Call& c) {
  const std::size_t steps = c.has(1) ? c.count(1) : 1;
  if (!c.has(2)) return prev(c[0], steps);
  return std::holds_alternative<double>(*c.arguments[2]) ? prev(c[0], steps, c.number(2)) : prev(c[0], steps, c[2]);
}

const std::map<std::string, Function>& functions() {
  using C = const Call&;
  static const std::map<std::string, Function> table{
      {"+", binary(operator+)},
      {"-", binary(operator-)},
      {"*", binary(operator*)},
      {"/", binary(operator/)},
      {"^", binary(pow)},
      {"<", binary(operator<)},
      {"<=", binary(operator<=)},
      {">", binary(operator>)},
      {">=", binary(operator>=)},
      {"==", binary(operator==)},
      {"negate", unary(operator-)},
      {"[]", {{"v", "i"}, 2, Sort::plain, [](C c) { return slice(c[0], c.count(1, 0), c.count(1, 0) + 1); }}},
      {"[:]",
       {{"v", "i", "j"},
        2,
        Sort::plain,
        [](C c) { return slice(c[0], c.count(1, 0), c.has(2) ? c.count(2, 0) : c[0].width()); }}},

      {"abs", unary(abs)},
      {"atan", unary(atan)},
      {"cos", unary(cos)},
      {"exp", unary(exp)},
      {"log", unary(log)},
      {"log1p", unary(log1p)},
      {"logsumexp", unary(log_sum_exp)},
      {"mean", unary(mean)},
      {"norm", unary(norm)},
      {"relu", unary(relu)},
      {"sigmoid", unary(sigmoid)},
      {"silu", unary(silu)},
      {"sin", unary(sin)},
      {"softmax", unary(softmax)},
      {"softplus", unary(softplus)},
      {"sqrt", unary(sqrt)},
      {"stop_gradient", unary(stop_gradient)},
      {"sum", unary(sum)},
      {"tanh", unary(tanh)},
      {"min", binary(min)},
      {"max", binary(max)},
      {"where", {{"condition", "a", "b"}, 3, Sort::plain, [](C c) { return where(c[0], c[1], c[2]); }}},
      {"concat", {{"v", "..."}, 1, Sort::shaped, join}},

      {"mse", paired(mse)},
      {"sse", paired(sse)},
      {"mae", paired(mae)},
      {"huber",
       {{"a", "b", "threshold"}, 2, Sort::plain, [](C c) { return huber(c[0], c[1], c.has(2) ? c.number(2) : 1); }}},
      {"cross_entropy", paired(cross_entropy)},
      {"distal", paired(distal)},
      {"grad", paired(grad, Sort::shaped)},

      {"prev", {{"v", "k", "start"}, 1, Sort::shaped, delay}},
      {"taps", {{"v", "n"}, 2, Sort::shaped, [](C c) { return taps(c[0], c.count(1)); }}},
      {"measured", {{"group", "v"}, 2, Sort::shaped, [](C c) { return measured(c.group(0), c[1]); }}},
      {"noise", {{"n"}, 1, Sort::shaped, [](C c) { return noise(c.graph, c.count(0)); }}},
      {"width", {{"group"}, 1, Sort::shaped, width_of}},

      {"dense", layer(dense)},
      {"linear", layer(linear)},
      {"elman", layer(elman)},
      {"gru", layer(gru)},
      {"lstm", layer(lstm)},
      {"diagonal", {{"v"}, 1, Sort::weighted, [](C c) { return diagonal(c[0], c.weights); }}},
      {"param",
       {{"c", "n"},
        1,
        Sort::weighted,
        [](C c) { return c.graph.parameter(c.weights, c.has(1) ? c.count(1) : 1, c.number(0)); }}},
  };
  return table;
}

std::vector<const Term*> match_arguments(const Function& function, const Expression::Part& call,
                                         const std::vector<Term>& given) {
  const std::vector<std::string>& parameters = function.parameters;
  const std::string usage = fmt::format("it is {}({})", call.text, fmt::join(parameters, ", "));
  if (given.size() > parameters.size() && parameters.back() != "...") {
    throw Error(fmt::format("'{}' has too many arguments", call.text), {}, usage);
  }
  std::vector<const Term*> arguments(std::max(parameters.size(), given.size()));
  for (std::size_t n = 0; n < given.size(); ++n) {
    const std::string& keyword = call.arguments[n].keyword;
    const auto named = std::ranges::find(parameters, keyword);
    const bool is_group = std::holds_alternative<Group>(given[n]);
    const std::size_t position = keyword.empty() ? n : static_cast<std::size_t>(named - parameters.begin());
    if (!keyword.empty() && (named == parameters.end() || is_group != (keyword == "group"))) {
      throw Error(fmt::format("'{}' takes no argument '{}' here", call.text, keyword), {}, usage);
    }
    if (std::exchange(arguments[position], &given[n]) != nullptr) {
      throw Error(fmt::format("'{}' is given '{}' twice", call.text, parameters[position]), {}, usage);
    }
  }
  for (std::size_t n = 0; n < function.required; ++n) {
    if (arguments[n] == nullptr)
      throw Error(fmt::format("'{}' lacks its argument '{}'", call.text, parameters[n]), {}, usage);
  }
  return arguments;
}

}  // namespace

Value as_value(const Term& term, Graph& graph) {
  const auto* number = std::get_if<double>(&term);
  return number != nullptr ? graph.constant(*number) : std::get<Value>(term);
}

std::size_t as_count(double number, std::size_t least, const std::string& what) {
  constexpr double largest_exact = 0x1p53;
  if (number != std::floor(number) || number < static_cast<double>(least) || number > largest_exact) {
    throw Error(fmt::format("{} must be a whole number, at least {}, not {}", what, least, number));
  }
  return static_cast<std::size_t>(number);
}

bool is_function(const std::string& name) { return functions().contains(name); }

bool makes_weights(const std::string& function) {
  return is_function(function) && functions().at(function).sort == Sort::weighted;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : functions()) {
    if (is_name(name)) names.push_back(name);
  }
  return names;
}

Term call_function(const Expression::Part& call, const std::vector<Term>& arguments, Graph& graph,
                   const std::string& weights) {
  const Function& function = functions().at(call.text);
  if (function.sort == Sort::weighted && weights.empty()) {
    throw Error(fmt::format("'{}' makes weights, so it belongs in the equations of a [net.NAME]", call.text));
  }
  const auto apply_in = [&](Graph& target) {
    return function.apply({call.text, function, match_arguments(function, call, arguments), target, weights});
  };
  const auto is_number = [](const Term& term) { return std::holds_alternative<double>(term); };
  if (function.sort != Sort::plain || !std::ranges::all_of(arguments, is_number)) return apply_in(graph);
  Graph scratch({.precision = Precision::float64});
  return evaluate(std::get<Value>(apply_in(scratch)), {}, {.backend = Backend::interpreter})[0];
}

}  // namespace weft
