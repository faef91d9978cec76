#include "weft/graph/ir/check.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "weft/graph/ir/limits.hpp"

namespace weft {
namespace {

/// Whether a vector of shape `part` that begins at element `first` lies within the vector `whole`.
bool lies_within(std::size_t first, Shape part, Shape whole) {
  return !part.is_matrix && !whole.is_matrix && first <= whole.rows && part.rows <= whole.rows - first;
}

bool product_fits(Product product, Shape a, Shape b, Shape result) {
  switch (product) {
    case Product::matrix_vector: return !result.is_matrix && !b.is_matrix && a == Shape(result.rows, b.rows);
    case Product::vector_matrix: return !result.is_matrix && !a.is_matrix && b == Shape(a.rows, result.rows);
    case Product::outer: return !a.is_matrix && !b.is_matrix && result == Shape(a.rows, b.rows);
  }
  return false;
}

bool embedding_fits(const Values& parts, const std::vector<std::size_t>& offsets, Shape whole) {
  if (parts.empty() || offsets.size() != parts.size()) return false;
  std::size_t end = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (offsets[i] < end || !lies_within(offsets[i], parts[i].shape(), whole)) return false;
    end = offsets[i] + parts[i].width();
  }
  return true;
}

bool shapes_fit(const Op& op, Shape shape, const Values& x, const NodeAttributes& attributes) {
  switch (op->kind) {
    case Kind::constant: return attributes.elements.size() == 1 || attributes.elements.size() == shape.size();
    case Kind::step: return shape == Shape();
    case Kind::elementwise:
      return std::ranges::all_of(x, [&](const Value& v) { return v.shape() == shape || v.width() == 1; });
    case Kind::product: return product_fits(op->product, x[0].shape(), x[1].shape(), shape);
    case Kind::reduction: return shape == x[0].shape() || shape.size() == 1;
    case Kind::slice: return attributes.offsets.size() == 1 && lies_within(attributes.offsets[0], shape, x[0].shape());
    case Kind::embed: return embedding_fits(x, attributes.offsets, shape);
    case Kind::plant: return !x.empty() && !x[0].shape().is_matrix && !shape.is_matrix;
    case Kind::input:
    case Kind::variable:
    case Kind::delay: break;  // these have constructors of their own
  }
  return false;
}

bool axes_fit(const Op& op, Axes axes, const Values& x) {
  if (op->kind == Kind::reduction) return axes - x[0].type().axes == Axes::none;
  if (op->kind == Kind::step) return axes == Axes::time;
  return std::ranges::all_of(x, [&](const Value& v) { return v.type().axes - axes == Axes::none; });
}

}  // namespace

void check_shape(Shape shape, const Place& place) {
  if (shape.rows == 0 || shape.columns == 0) throw Error(fmt::format("shape {} is empty", to_string(shape)), place);
  if (shape.rows > limits::elements / shape.columns) {
    throw Error(fmt::format("shape {} has more than {} elements", to_string(shape), limits::elements), place);
  }
}

void check_node(const Op& op, const Type& type, const Values& operands, const NodeAttributes& attributes,
                const Place& place) {
  const bool variadic = op->kind == Kind::embed || op->kind == Kind::plant;
  if (!variadic && operands.size() != op->arity) {
    throw Error(fmt::format("'{}' takes {} operands, not {}", op->name, op->arity, operands.size()), place);
  }
  if (!shapes_fit(op, type.shape, operands, attributes)) {
    std::vector<std::string> shapes;
    for (const Value& operand : operands) shapes.push_back(to_string(operand.shape()));
    throw Error(fmt::format("shapes {} do not fit '{}'", fmt::join(shapes, " and "), op->name), place,
                op->kind == Kind::elementwise ? "shapes must be equal, or one must have a single element" : "");
  }
  if (!axes_fit(op, type.axes, operands)) throw Error(fmt::format("the axes do not fit '{}'", op->name), place);

  const bool converts = op->kind == Kind::elementwise && op->instruction == Instruction::copy && !op->formula;
  const auto differs = [&](const Value& operand) { return operand.type().precision != type.precision; };
  if (!converts && std::ranges::any_of(operands, differs)) {
    throw Error(fmt::format("'{}' mixes float32 and float64", op->name), place, "convert() one operand");
  }
}

}  // namespace weft
