#include "weft/graph/ir/core_ops.hpp"

#include <fmt/core.h>

namespace weft {
namespace {

Values pass_on(const Values& x, const Value& /*y*/, const Value& dy) { return Values(x.size(), dy); }

}  // namespace

const Op input_op = builtin({.name = "input", .kind = Kind::input});
const Op variable_op = builtin({.name = "variable", .kind = Kind::variable});
const Op constant_op = builtin({.name = "constant", .kind = Kind::constant});
const Op step_op = builtin({.name = "step", .kind = Kind::step});

// Its gradient, an advance, closes loops of its own, so the autodiff pass builds it.
const Op delay_op = builtin({.name = "prev", .kind = Kind::delay, .arity = 1});

// Broadcasting and summing are each other's gradient, and `conform` does both.
const Op copy_op = builtin({.name = "copy", .arity = 1, .instruction = Instruction::copy, .gradient = pass_on});
const Op sum_op = builtin({.name = "sum", .kind = Kind::reduction, .arity = 1, .gradient = pass_on});

const Op slice_op = builtin({
    .name = "slice",
    .kind = Kind::slice,
    .arity = 1,
    .gradient = [](const Values& x, const Value& y,
                   const Value& dy) { return Values{embed({dy}, y.attributes().offsets, x[0].width())}; },
});

const Op embed_op = builtin({
    .name = "concat",
    .kind = Kind::embed,
    .gradient =
        [](const Values& x, const Value& y, const Value& dy) {
          Values shares;
          for (const std::size_t begin : y.attributes().offsets) {
            shares.push_back(slice(dy, begin, begin + x[shares.size()].width()));
          }
          return shares;
        },
});

const Op add_op = builtin({.name = "+", .arity = 2, .instruction = Instruction::add, .gradient = pass_on});
const Op equal_op = builtin({.name = "==", .arity = 2, .instruction = Instruction::equal});

const Op where_op = builtin({
    .name = "where",
    .arity = 3,
    .instruction = Instruction::select,
    .gradient = [](const Values& x, const Value& /*y*/,
                   const Value& dy) { return Values{{}, where_op(x[0], dy, 0), where_op(x[0], 0, dy)}; },
    .gate = Gate::choice,
});

Value broadcast(const Value& x, const Type& type) { return x.type() == type ? x : x.graph().add(copy_op, type, {x}); }

Value convert(const Arg& x, Precision precision) { return broadcast(x, x.type().with(precision)); }

Value sum_over(const Arg& x, Axes axes) { return conform(x, x.type().with(x.type().axes - axes)); }

Value conform(const Value& x, const Type& type) {
  const Type from = x.type();
  const Type summed{type.shape.size() == 1 ? type.shape : from.shape, from.axes - (from.axes - type.axes),
                    from.precision};
  const bool sums = summed.axes != from.axes || summed.shape.size() != from.shape.size();
  return broadcast(sums ? x.graph().add(sum_op, summed, {x}) : x, type);
}

Value slice(const Arg& x, std::size_t begin, std::size_t end) {
  if (x.shape().is_matrix || begin >= end || end > x.width()) {
    const std::string range = end == begin + 1 ? std::to_string(begin) : fmt::format("{}:{}", begin, end);
    throw Error(fmt::format("[{}] selects no part of a value of shape {}", range, to_string(x.shape())),
                x.graph().place(), "elements count from 0, and the end is excluded");
  }
  return x.graph().add(slice_op, x.type().with(Shape(end - begin)), {x}, {.offsets = {begin}});
}

Value embed(const Values& parts, std::vector<std::size_t> offsets, std::size_t width) {
  Type type = parts.at(0).type().with(Shape(width));
  for (const Value& part : parts) type.axes = type.axes | part.type().axes;
  return parts[0].graph().add(embed_op, type, parts, {.offsets = std::move(offsets)});
}

void require_same_shape(const char* function, const Value& a, const Value& b) {
  if (a.shape() == b.shape()) return;
  throw Error(
      fmt::format("'{}' needs equal shapes, not {} and {}", function, to_string(a.shape()), to_string(b.shape())),
      a.graph().place());
}

std::optional<double> uniform_constant(const Value& x) {
  if (x.op() != constant_op) return std::nullopt;
  const std::vector<double> elements = x.attributes().elements;
  return elements.size() == 1 ? std::optional(elements[0]) : std::nullopt;
}

}  // namespace weft
