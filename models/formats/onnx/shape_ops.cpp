// ONNX's ops that make constants, or read or change shapes.

#include <algorithm>

#include "weft/models/formats/onnx/importer.hpp"

namespace weft::onnx {
namespace {

Tensor integer_vector(const Integers& numbers) {
  return Tensor::known({Element::integer, {std::ssize(numbers)}, {numbers.begin(), numbers.end()}});
}

/// Of the sizes from `begin` to `end`.
std::int64_t product_of(const Tensor& x, std::size_t begin, std::size_t end) {
  std::int64_t product = 1;
  for (std::size_t n = begin; n < end; ++n) product *= x.layout[n].size;
  return product;
}

Tensors constant_op(Call& call) {
  if (const auto array = call.attribute<Array>("value")) return {Tensor::known(*array)};
  if (const auto list = call.attribute<Integers>("value_ints")) return {integer_vector(*list)};
  if (const auto one = call.attribute<std::int64_t>("value_int")) return {reshaped(integer_vector({*one}), {})};
  if (const auto one = call.attribute<double>("value_float")) return {Tensor::known({.numbers = {*one}})};
  if (const auto list = call.attribute<std::vector<double>>("value_floats")) {
    return {Tensor::known({.sizes = {std::ssize(*list)}, .numbers = *list})};
  }
  throw Error("it holds no numbers");
}

Tensors constant_of_shape_op(Call& call) {
  const Tensor filling = Tensor::known(call.attribute<Array>("value").value_or(Array{.numbers = {0}}));
  return {expanded(reshaped(filling, {}), layout_of(call.integers(0)))};
}

Tensors identity_op(Call& call) {
  Tensor x = call.input(0);
  // PyTorch stores weights that happen to be equal once, and gives the others their names in this way.
  if (!x.weight.empty() && !call.node().outputs.empty()) x.weight = call.node().outputs[0];
  return {x};
}

Tensors shape_op(Call& call) {
  const Integers sizes = sizes_of(call.input(0).layout);
  const std::int64_t rank = std::ssize(sizes);
  const auto bounded = [&](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = bounded(call.integer("start", 0));
  const std::int64_t end = std::max(start, bounded(call.integer("end", rank)));
  return {integer_vector({sizes.begin() + start, sizes.begin() + end})};
}

Tensors reshape_op(Call& call) {
  const Tensor& x = call.input(0);
  Integers sizes = call.integers(1);
  // scikit-learn's exporter puts several outputs below one another in one column. Those of a row still belong to it.
  const bool is_result = !call.node().outputs.empty() && call.importer().final_tensors.contains(call.node().outputs[0]);
  if (is_result && sizes == Integers{-1, 1} && x.rank() == 2 && !x.layout[0].rows.empty()) return {x};
  const bool zero_copies = call.integer("allowzero", 0) == 0;
  std::int64_t rest = product_of(x, 0, x.rank());
  for (std::size_t n = 0; n < sizes.size(); ++n) {
    if (sizes[n] == 0 && zero_copies && n < x.rank()) sizes[n] = x.layout[n].size;
    if (sizes[n] > 0) rest /= sizes[n];
  }
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) *open = rest;
  return {reshaped(x, sizes)};
}

Tensors flatten_op(Call& call) {
  const Tensor& x = call.input(0);
  const std::int64_t axis = call.integer("axis", 1);
  const std::size_t cut = axis == std::ssize(x.layout) ? x.rank() : x.axis(axis);
  return {reshaped(x, {product_of(x, 0, cut), product_of(x, cut, x.rank())})};
}

Tensors squeeze_op(Call& call) {
  const Tensor& x = call.input(0);
  const auto axes = call.list("axes", 1);
  Integers sizes;
  for (std::size_t n = 0; n < x.rank(); ++n) {
    const bool goes =
        axes ? std::ranges::any_of(*axes, [&](std::int64_t axis) { return x.axis(axis) == n; }) : x.layout[n].size == 1;
    if (!goes) sizes.push_back(x.layout[n].size);
  }
  return {reshaped(x, sizes)};
}

Tensors unsqueeze_op(Call& call) {
  const Tensor& x = call.input(0);
  const Integers axes = call.list("axes", 1).value_or(Integers());
  const std::size_t rank = x.rank() + axes.size();
  std::set<std::size_t> added;
  for (const std::int64_t axis : axes) added.insert(axis_among(rank, axis));
  if (added.size() != axes.size()) throw Error("an axis is there twice");
  Integers sizes;
  for (std::size_t n = 0, next = 0; n < rank; ++n) sizes.push_back(added.contains(n) ? 1 : x.layout[next++].size);
  return {reshaped(x, sizes)};
}

Tensors transpose_op(Call& call) {
  const Tensor& x = call.input(0);
  Indices order = first_indices(x.rank());
  std::ranges::reverse(order);
  if (const auto given = call.attribute<Integers>("perm")) order.assign(given->begin(), given->end());
  return {transposed(x, order)};
}

Tensors expand_op(Call& call) {
  return {expanded(call.input(0), common_layout(call.input(0).layout, layout_of(call.integers(1))))};
}

}  // namespace

OpTable shape_ops() {
  return {
      {"Constant", constant_op}, {"ConstantOfShape", constant_of_shape_op},
      {"Identity", identity_op}, {"Shape", shape_op},
      {"Reshape", reshape_op},   {"Flatten", flatten_op},
      {"Squeeze", squeeze_op},   {"Unsqueeze", unsqueeze_op},
      {"Expand", expand_op},     {"Transpose", transpose_op},
  };
}

}  // namespace weft::onnx
