// ONNX's arithmetic, comparisons and activations.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "weft/graph/runtime/evaluate.hpp"
#include "weft/models/formats/onnx/error_function.hpp"
#include "weft/models/formats/onnx/importer.hpp"
#include "weft/ops/ops.hpp"

namespace weft::onnx {
namespace {

enum class Gives : std::uint8_t { number, truth };

/// Arithmetic on shapes and indices is done at once, by the same formula.
std::vector<double> folded(const Call& call, const Formula& formula, const Tensors& x, const Layout& layout) {
  static const std::set<std::string> keeps_free_sizes{"Mul", "Equal", "Where"};
  if (width_of(layout) == 0) return {};
  // A loop first asks whether the sequence has any steps, which does not depend on how many.
  const bool asks_for_any = call.node().op == "Less" && x[0].is_zero();
  Graph scratch({.precision = Precision::float64});
  Values operands;
  for (const Tensor& operand : x) {
    if (!asks_for_any && !keeps_free_sizes.contains(call.node().op)) operand.require_no_free_size();
    operands.push_back(scratch.constant(expanded(operand, layout).numbers));
  }
  std::vector<double> numbers = evaluate(formula.call(operands), {}, {.backend = Backend::interpreter});
  for (double& number : numbers) number = std::trunc(number);
  return numbers;
}

Tensor applied(Call& call, const Formula& formula, const Tensors& x, Gives gives = Gives::number) {
  if (x.size() != formula.arity) throw Error("it has the wrong number of inputs");
  // The first operand of three is a condition.
  const Tensor& leading = x[x.size() == 3 ? 1 : 0];
  Tensor result{.element = gives == Gives::truth ? Element::boolean : leading.element};
  for (const Tensor& operand : x) result.layout = common_layout(result.layout, operand.layout);
  const auto is_settled = [&](const Tensor& t) {
    return t.is_known() && (!is_float(t.element) || (gives == Gives::truth && t.weight.empty()));
  };
  if (std::ranges::all_of(x, is_settled)) {
    result.numbers = folded(call, formula, x, result.layout);
    return result;
  }
  if (result.element == Element::integer) throw Error("integers cannot depend on the data");
  Values operands;
  for (const Tensor& operand : x) operands.push_back(call.spread(operand, result.layout));
  const Precision precision = operands[x.size() == 3 ? 1 : 0].type().precision;
  for (Value& operand : operands) operand = convert(operand, precision);
  result.value = formula.call(operands);
  return result;
}

OpTable::mapped_type plain(Formula formula, Gives gives = Gives::number) {
  return [formula = std::move(formula), gives](Call& call) {
    return Tensors{applied(call, formula, call.inputs(), gives)};
  };
}

/// For an op whose formula depends on its attributes.
OpTable::mapped_type configured(Formula (*formula_for)(Call&)) {
  return [=](Call& call) { return plain(formula_for(call))(call); };
}

Tensor combined(Call& call, const Formula& formula) {
  const Tensors x = call.inputs();
  Tensor total = x[0];
  for (std::size_t n = 1; n < x.size(); ++n) call.importer().charge(total = applied(call, formula, {total, x[n]}));
  return total;
}

/// For an op of any number of inputs.
OpTable::mapped_type variadic(Formula formula) {
  return [formula = std::move(formula)](Call& call) { return Tensors{combined(call, formula)}; };
}

const Formula addition = [](Value a, Value b) { return a + b; };
const Formula lesser_of = [](Value a, Value b) { return min(a, b); };
const Formula greater_of = [](Value a, Value b) { return max(a, b); };

Tensors mean_op(Call& call) {
  const auto count = static_cast<double>(call.node().inputs.size());
  return {applied(call, [=](Value total) { return total / count; }, {combined(call, addition)})};
}

Tensors clip_op(Call& call) {
  Tensor x = call.input(0);
  for (const auto& [name, index, bound] : {std::tuple("min", 1U, greater_of), {"max", 2U, lesser_of}}) {
    if (call.has(index)) x = applied(call, bound, {x, call.input(index)});
    if (const auto limit = call.attribute<double>(name)) x = applied(call, bound, {x, {{}, x.element, {}, {*limit}}});
  }
  return {x};
}

Tensors cast(Call& call, Element element) {
  Tensor x = call.input(0);
  call.ignore("saturate");  // concerns 8-bit floats alone
  if (element == x.element) return {x};
  if (element == Element::boolean) return {applied(call, [](Value v) { return 1 - (v == 0); }, {x}, Gives::truth)};
  if (x.has_free_size()) return {x};  // stays an integer, so that arithmetic on it is still refused
  if (is_float(element)) return {{x.layout, element, convert(call.value(x), precision_of(element))}};
  if (!x.is_known()) throw Error("integers cannot depend on the data");
  for (double& number : x.numbers) number = std::trunc(number);
  return {{x.layout, element, {}, x.numbers}};
}

Value elu(const Value& x, double alpha) { return where(x > 0, x, alpha * (exp(min(x, 0)) - 1)); }
Value hard_sigmoid(const Value& x, double alpha, double beta) { return max(0, min(1, alpha * x + beta)); }

Formula gelu(Call& call) {
  if (call.attribute<std::string>("approximate") == "tanh") {
    return [](Value x) { return 0.5 * x * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * pow(x, 3)))); };
  }
  return [](Value x) { return 0.5 * x * erfc(-x / std::numbers::sqrt2); };
}

Formula leaky_relu(Call& call) {
  return [alpha = call.number("alpha", 0.01)](Value x) { return where(x < 0, alpha * x, x); };
}

Formula scaled_elu(Call& call) {
  const double alpha = call.number("alpha", 1.6732632423543772);
  return [alpha, gamma = call.number("gamma", 1.0507009873554805)](Value x) { return gamma * elu(x, alpha); };
}

Formula plain_elu(Call& call) {
  return [alpha = call.number("alpha", 1)](Value x) { return elu(x, alpha); };
}

Formula sloped_hard_sigmoid(Call& call) {
  const double alpha = call.number("alpha", 0.2);
  return [alpha, beta = call.number("beta", 0.5)](Value x) { return hard_sigmoid(x, alpha, beta); };
}

}  // namespace

OpTable elementwise_ops() {
  return {
      {"Add", plain(addition)},
      {"Sub", plain([](Value a, Value b) { return a - b; })},
      {"Mul", plain([](Value a, Value b) { return a * b; })},
      {"Div", plain([](Value a, Value b) { return a / b; })},
      {"Pow", plain([](Value a, Value b) { return pow(a, b); })},
      {"Sum", variadic(addition)},
      {"Min", variadic(lesser_of)},
      {"Max", variadic(greater_of)},
      {"Mean", mean_op},
      {"Clip", clip_op},
      {"Cast", [](Call& call) { return cast(call, element_of(call.integer("to", 0))); }},
      {"CastLike", [](Call& call) { return cast(call, call.input(1).element); }},

      {"Neg", plain([](Value x) { return -x; })},
      {"Abs", plain([](Value x) { return abs(x); })},
      {"Sign", plain([](Value x) { return (x > 0) - (x < 0); })},
      {"Reciprocal", plain([](Value x) { return 1 / x; })},
      {"Sqrt", plain([](Value x) { return sqrt(x); })},
      {"Exp", plain([](Value x) { return exp(x); })},
      {"Log", plain([](Value x) { return log(x); })},
      {"Sin", plain([](Value x) { return sin(x); })},
      {"Cos", plain([](Value x) { return cos(x); })},
      {"Tan", plain([](Value x) { return sin(x) / cos(x); })},
      {"Atan", plain([](Value x) { return atan(x); })},
      {"Erf", plain([](Value x) { return 1 - erfc(x); })},
      {"Erfc", plain([](Value x) { return erfc(x); })},

      {"Less", plain([](Value a, Value b) { return a < b; }, Gives::truth)},
      {"LessOrEqual", plain([](Value a, Value b) { return a <= b; }, Gives::truth)},
      {"Greater", plain([](Value a, Value b) { return a > b; }, Gives::truth)},
      {"GreaterOrEqual", plain([](Value a, Value b) { return a >= b; }, Gives::truth)},
      {"Equal", plain([](Value a, Value b) { return a == b; }, Gives::truth)},
      {"Not", plain([](Value x) { return 1 - x; })},
      {"And", plain(lesser_of)},
      {"Or", plain(greater_of)},
      {"Where", plain([](Value condition, Value a, Value b) { return where(condition, a, b); })},

      {"Tanh", plain([](Value x) { return tanh(x); })},
      {"Sigmoid", plain([](Value x) { return sigmoid(x); })},
      {"Relu", plain([](Value x) { return relu(x); })},
      {"PRelu", plain([](Value x, Value slope) { return where(x < 0, slope * x, x); })},
      {"Softplus", plain([](Value x) { return softplus(x); })},
      {"Softsign", plain([](Value x) { return x / (1 + abs(x)); })},
      {"Mish", plain([](Value x) { return x * tanh(softplus(x)); })},
      {"HardSwish", plain([](Value x) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); })},
      {"HardSigmoid", configured(sloped_hard_sigmoid)},
      {"LeakyRelu", configured(leaky_relu)},
      {"Elu", configured(plain_elu)},
      {"Selu", configured(scaled_elu)},
      {"Gelu", configured(gelu)},
  };
}

}  // namespace weft::onnx
