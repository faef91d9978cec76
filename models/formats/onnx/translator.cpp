#include "weft/models/formats/onnx/translator.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/models/formats/onnx/columns.hpp"
#include "weft/ops/activations.hpp"

namespace weft::onnx {
namespace {

const std::map<Instruction, const char*> op_names{
    {Instruction::add, "Add"},      {Instruction::subtract, "Sub"},
    {Instruction::multiply, "Mul"}, {Instruction::divide, "Div"},
    {Instruction::negate, "Neg"},   {Instruction::abs, "Abs"},
    {Instruction::sqrt, "Sqrt"},    {Instruction::exp, "Exp"},
    {Instruction::log, "Log"},      {Instruction::tanh, "Tanh"},
    {Instruction::sin, "Sin"},      {Instruction::cos, "Cos"},
    {Instruction::pow, "Pow"},      {Instruction::less, "Less"},
    {Instruction::equal, "Equal"},  {Instruction::less_equal, "LessOrEqual"},
};

bool is_batched(const Type& type) { return overlap(type.axes, Axes::data); }

/// `shape`, for each row if any of `operands` differs from row to row.
Type type_of_result(Shape shape, const Values& operands) {
  Type type{shape};
  for (const Value& operand : operands) type.axes = type.axes | operand.type().axes;
  return type;
}

}  // namespace

bool has_own_op(const Value& node) { return node.op() == relu_op; }

Integers sizes_of(Shape shape) {
  Integers sizes{static_cast<std::int64_t>(shape.rows)};
  if (shape.is_matrix) sizes.push_back(static_cast<std::int64_t>(shape.columns));
  return sizes;
}

void Translator::write_to(Body& body, std::string rows) {
  body_ = &body;
  rows_ = std::move(rows);
}

void Translator::translate(const Values& roots) {
  const auto is_new = [&](const Value& value) { return !tensors_.contains(value.id()); };
  for (const Value& value : evaluation_order(roots, is_new)) {
    if (is_new(value)) bind(value, node(value));
  }
}

std::string Translator::node(const Value& node) {
  const Type type = node.type();
  switch (node.op()->kind) {
    case Kind::variable: return variable(node);
    case Kind::elementwise: return elementwise(node);
    case Kind::product: return repeated(product(node), type_of_result(type.shape, node.operands()), type);
    case Kind::reduction: return reduction(node);
    case Kind::embed: return embedding(node);
    case Kind::constant: {
      std::vector<double> numbers = node.attributes().elements;
      numbers.resize(node.width(), numbers[0]);
      return repeated(constant({element_of(type.precision), sizes_of(type.shape), numbers}), {type.shape}, type);
    }
    case Kind::slice: {
      const std::size_t first = node.attributes().offsets[0];
      const std::string part = slice(tensor_of(node.operands()[0]), first, first + node.width(), -1);
      return repeated(part, type_of_result(type.shape, node.operands()), type);
    }
    default: throw std::logic_error(fmt::format("'{}' should have been bound", node.op()->name));
  }
}

/// Only weights are initializers, so that whoever trains the file further leaves the scaling and settings alone.
std::string Translator::variable(const Value& node) {
  const auto& [name, type, role, values] = node.graph().variable(node.name());
  Array array{element_of(type.precision), sizes_of(type.shape), values};
  if (role == Variable::Role::state) return constant(std::move(array));
  const bool is_reserved = name.empty() || name.starts_with('/') || name == input_name || name == output_name;
  return initializers_->emplace(is_reserved ? new_name(name) : name, std::move(array)).first->first;
}

std::string Translator::elementwise(const Value& node) {
  Names x;
  Type natural = type_of_result(node.shape().is_matrix ? Shape(1, 1) : Shape(), node.operands());
  for (const Value& operand : node.operands()) {
    x.push_back(with_rank(tensor_of(operand), operand.type(), node.shape()));
    if (operand.shape() == node.shape()) natural.shape = node.shape();
  }
  return repeated(has_own_op(node) ? emit("Relu", x) : instruction(node, x), natural, node.type());
}

std::string Translator::instruction(const Value& node, const Names& x) {
  const Precision precision = node.type().precision;
  const Instruction instruction = node.op()->instruction;
  switch (instruction) {
    case Instruction::copy: return node.operands()[0].type().precision == precision ? x[0] : cast(x[0], precision);
    case Instruction::select: return emit("Where", {emit("Equal", {x[0], number(0, precision)}), x[2], x[1]});
    case Instruction::less:
    case Instruction::less_equal:
    case Instruction::equal: return cast(emit(op_names.at(instruction), x), precision);
    case Instruction::atan: return precision == Precision::float64 ? precise_atan(x[0]) : emit("Atan", x);
    case Instruction::sigmoid:
      // ONNX Runtime's float32 Sigmoid is only within 1e-7, which leaves a result of 1e-5 with two digits.
      if (precision == Precision::float64) return emit("Sigmoid", x);
      return cast(emit("Sigmoid", {cast(x[0], Precision::float64)}), precision);
    default: return emit(op_names.at(instruction), x);
  }
}

/// ONNX Runtime has Atan in float32 only. That gives y, within d = 1e-7, and the rest is
/// tan(d) = (x cos y - sin y) / (cos y + x sin y), which differs from d by d³ / 3.
std::string Translator::precise_atan(const std::string& x) {
  constexpr double flat_beyond = 1e30;  // and an infinite x would give NaN
  const std::string low = number(-flat_beyond, Precision::float64);
  const std::string high = number(flat_beyond, Precision::float64);
  const std::string raised = emit("Where", {emit("Less", {x, low}), low, x});
  const std::string finite = emit("Where", {emit("Less", {high, x}), high, raised});
  const std::string y = cast(emit("Atan", {cast(finite, Precision::float32)}), Precision::float64);
  const std::string sine = emit("Sin", {y});
  const std::string cosine = emit("Cos", {y});
  const std::string rest = emit(
      "Div", {emit("Sub", {emit("Mul", {finite, cosine}), sine}), emit("Add", {cosine, emit("Mul", {finite, sine})})});
  return emit("Add", {y, rest});
}

std::string Translator::product(const Value& node) {
  const Values operands = node.operands();
  const std::string& a = tensor_of(operands[0]);
  const std::string& b = tensor_of(operands[1]);
  const bool a_is_batched = is_batched(operands[0].type());
  const bool b_is_batched = is_batched(operands[1].type());
  const auto einsum = [&](const char* left, const char* right, const char* result) {
    const auto batch = [](bool is_there) { return is_there ? "b" : ""; };
    return emit("Einsum", {a, b},
                {{"equation", fmt::format("{}{},{}{}->{}{}", batch(a_is_batched), left, batch(b_is_batched), right,
                                          batch(a_is_batched || b_is_batched), result)}});
  };
  // Gemm wherever it fits, since ONNX Runtime folds a factor beside a MatMul into it, rounded to float32.
  switch (node.op()->product) {
    case Product::matrix_vector:
      if (a_is_batched) return einsum("ij", "j", "i");
      return b_is_batched ? emit("Gemm", {b, a}, {{"transB", 1}}) : emit("MatMul", {a, b});
    case Product::vector_matrix:
      if (b_is_batched) return einsum("i", "ij", "j");
      return emit(a_is_batched ? "Gemm" : "MatMul", {a, b});
    case Product::outer: break;
  }
  return einsum("i", "j", "ij");
}

std::string Translator::reduction(const Value& node) {
  const Value x = node.operands()[0];
  if (x.type().axes != node.type().axes) {
    throw Error("a sum over rows or steps cannot be exported, since ONNX gives each row its own result", node.place());
  }
  if (x.shape() == node.shape()) return tensor_of(x);
  const Integers axes = x.shape().is_matrix ? Integers{-2, -1} : Integers{-1};
  const std::string reduced = node.op()->reduction == Reduction::sum
                                  ? emit("ReduceSum", {tensor_of(x), integers(axes)})
                                  : emit("ReduceMax", {tensor_of(x)}, {{"axes", axes}});
  return with_rank(reduced, x.type(), node.shape());
}

std::string Translator::embedding(const Value& node) {
  Names parts;
  std::size_t end = 0;
  const auto pad_to = [&](std::size_t first) {
    if (first > end) parts.push_back(zeros(node.type().with(Shape(first - end))));
  };
  const Values operands = node.operands();
  const std::vector<std::size_t> offsets = node.attributes().offsets;
  for (std::size_t n = 0; n < operands.size(); ++n) {
    const std::size_t first = offsets[n];
    pad_to(first);
    parts.push_back(repeated(tensor_of(operands[n]), operands[n].type(), node.type().with(operands[n].shape())));
    end = first + operands[n].width();
  }
  pad_to(node.width());
  return emit("Concat", parts, {{"axis", -1}});
}

std::string Translator::new_name(const std::string& stem) { return fmt::format("/{}_{}", stem, names_given_++); }

std::string Translator::emit(const std::string& op, Names inputs, Attributes attributes) {
  return body_->nodes.emplace_back(Node{op, std::move(inputs), {new_name(op)}, std::move(attributes)}).outputs[0];
}

std::string Translator::constant(Array array) { return emit("Constant", {}, {{"value", std::move(array)}}); }

std::string Translator::number(double value, Precision precision) {
  return constant({element_of(precision), {}, {value}});
}

std::string Translator::integers(const Integers& numbers) {
  return constant({Element::integer, {std::ssize(numbers)}, {numbers.begin(), numbers.end()}});
}

std::string Translator::zeros(const Type& type) {
  return emit("ConstantOfShape", {shape_of(type)}, {{"value", Array{element_of(type.precision), {1}, {0}}}});
}

std::string Translator::cast(const std::string& tensor, Precision precision) {
  return emit("Cast", {tensor}, {{"to", static_cast<std::int64_t>(element_of(precision))}});
}

std::string Translator::slice(const std::string& tensor, std::size_t begin, std::size_t end, std::int64_t axis) {
  return emit("Slice", {tensor, integers(sizes_of(begin)), integers(sizes_of(end)), integers({axis})});
}

std::string Translator::shape_of(const Type& type) {
  if (!is_batched(type)) return integers(sizes_of(type.shape));
  return emit("Concat", {emit("Shape", {rows_}, {{"end", 1}}), integers(sizes_of(type.shape))}, {{"axis", 0}});
}

/// A single element as a vector or a matrix, like `to`, so that broadcasting cannot mistake its batch for another axis.
std::string Translator::with_rank(const std::string& tensor, const Type& from, Shape to) {
  if (from.shape.is_matrix == to.is_matrix) return tensor;
  return emit(to.is_matrix ? "Unsqueeze" : "Squeeze", {tensor, integers({-1})});
}

std::string Translator::repeated(const std::string& tensor, const Type& from, const Type& to) {
  return from.shape == to.shape && is_batched(from) == is_batched(to) ? tensor : emit("Expand", {tensor, shape_of(to)});
}

}  // namespace weft::onnx
