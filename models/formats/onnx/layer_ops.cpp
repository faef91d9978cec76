// ONNX's products, reductions and normalisations.

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "weft/models/formats/onnx/importer.hpp"
#include "weft/ops/ops.hpp"

namespace weft::onnx {
namespace {

using Function = std::function<Value(const Value&)>;

/// `function` of each of the `count` equal parts of `x`, side by side.
Value for_each_part(const Value& x, std::size_t count, const Function& function) {
  if (count == 1) return function(x);
  require_room(x.graph(), count);
  std::vector<Arg> results;
  for (const Value& part : split(x, count)) {
    results.emplace_back(function(part));
    require_room(x.graph(), 0);
  }
  return concat(results);
}

/// What multiplies a vector by the matrix `b`, from the left.
Function times(Call& call, const Tensor& b) {
  const Shape shape(b.layout[0].extent(), b.layout[1].extent());
  if (!b.is_known()) {
    // Weft cannot see a computed vector as a matrix, so its rows are weighted and summed.
    return [=](const Value& x) {
      require_room(x.graph(), 4 * shape.rows);
      const Values rows = split(b.value, shape.rows);
      Value total = slice(x, 0, 1) * rows[0];
      for (std::size_t n = 1; n < rows.size(); ++n) total = total + slice(x, n, n + 1) * rows[n];
      return total;
    };
  }
  if (const Value tied = call.find_weight(b, shape); !tied.empty()) {
    return [=](const Value& x) { return matmul(x, tied); };
  }
  const Value outputs_by_inputs = call.value(transposed(b, {1, 0}), "weight", Shape(shape.columns, shape.rows));
  return [=](const Value& x) { return matmul(outputs_by_inputs, x); };
}

Tensor product(Call& call, const Tensor& a, const Tensor& b) {
  if (b.rank() == 1) {
    Tensor column = product(call, a, reshaped(b, {b.layout[0].size, 1}));
    column.layout.pop_back();
    return column;
  }
  if (a.rank() == 0 || b.rank() != 2 || a.layout.back().size != b.layout[0].size) {
    throw Error(fmt::format("a product of shapes {} and {} is not supported; the second must be one matrix that fits",
                            to_string(a.layout), to_string(b.layout)));
  }
  a.require_within_row(a.rank() - 1);
  for (const std::size_t axis : {0U, 1U}) b.require_within_row(axis);
  Layout layout = a.layout;
  layout.back() = b.layout[1];
  if (width_of(layout) == 0 || width_of(b.layout) == 0) throw Error("a factor is empty");
  if (b.varies() && !rows_of(layout).empty()) throw Error("its second factor must be the same for each row");
  const Value left = call.value(a);
  return {layout, a.element, for_each_part(left, left.width() / b.layout[0].extent(), times(call, b))};
}

Tensors gemm_op(Call& call) {
  const auto matrix = [&](std::size_t index, const char* flag) {
    return transposed(call.input(index), call.integer(flag, 0) != 0 ? Indices{1, 0} : Indices{0, 1});
  };
  const auto scaled = [](const Value& x, double factor) { return factor == 1 ? x : factor * x; };
  Tensor y = product(call, matrix(0, "transA"), matrix(1, "transB"));
  y.value = scaled(y.value, call.number("alpha", 1));
  const double beta = call.number("beta", 1);
  if (call.has(2)) y.value = y.value + scaled(call.spread(call.input(2), y.layout, "bias"), beta);
  return {y};
}

/// `function` of each vector of the elements along `axes`. It keeps their number, or gives one.
Tensor along(Call& call, const Tensor& x, const Indices& axes, const Function& function) {
  Indices order = first_indices(x.rank());
  std::erase_if(order, [&](std::size_t axis) { return std::ranges::count(axes, axis) != 0; });
  std::size_t count = 1;
  for (const std::size_t axis : order) count *= x.layout[axis].extent();
  for (const std::size_t axis : axes) x.require_within_row(order.emplace_back(axis));

  Tensor result = transposed({x.layout, x.element, call.value(x)}, order);
  result.value = for_each_part(result.value, count, function);
  if (result.value.width() == count) std::fill(result.layout.end() - std::ssize(axes), result.layout.end(), Axis());
  Indices back(order.size());
  for (std::size_t n = 0; n < order.size(); ++n) back[order[n]] = n;
  return transposed(result, back);
}

Indices axes_from(const Tensor& x, std::int64_t first) {
  Indices axes = first_indices(x.rank());
  axes.erase(axes.begin(), axes.begin() + static_cast<std::ptrdiff_t>(x.axis(first)));
  return axes;
}

OpTable::mapped_type normalising(Value (*function)(const Arg&)) {
  return [=](Call& call) {
    constexpr std::int64_t first_opset_with_one_axis = 13;
    const Tensor& x = call.input(0);
    const Indices axes = call.importer().opset < first_opset_with_one_axis ? axes_from(x, call.integer("axis", 1))
                                                                           : Indices{x.axis(call.integer("axis", -1))};
    return Tensors{along(call, x, axes, function)};
  };
}

Tensor reduced(Call& call, const Tensor& x, Indices axes, const Function& function) {
  if (!is_float(x.element)) throw Error("it is supported for FLOAT and DOUBLE only");
  Tensor result = along(call, x, axes, function);
  if (call.integer("keepdims", 1) == 0) {
    std::ranges::sort(axes, std::greater());
    for (const std::size_t axis : axes) result.layout.erase(result.layout.begin() + static_cast<std::ptrdiff_t>(axis));
  }
  return result;
}

OpTable::mapped_type reducing(Value (*function)(const Arg&)) {
  return [=](Call& call) {
    const Tensor& x = call.input(0);
    Indices axes;
    for (const std::int64_t axis : call.list("axes", 1).value_or(Integers())) axes.push_back(x.axis(axis));
    if (call.integer("noop_with_empty_axes", 0) == 0 && axes.empty()) axes = first_indices(x.rank());
    return Tensors{reduced(call, x, axes, function)};
  };
}

/// Unlike `largest`, it has a gradient.
Value maximum(const Arg& x) {
  Value rest = x;
  while (rest.width() > 1) {
    const std::size_t half = (rest.width() + 1) / 2;
    rest = max(slice(rest, 0, half), slice(rest, rest.width() - half, rest.width()));
  }
  return rest;
}

Value product_of_elements(const Arg& x) {
  const Value& all = x;
  require_room(all.graph(), 2 * all.width());
  const Values factors = split(all, all.width());
  return std::accumulate(factors.begin() + 1, factors.end(), factors[0],
                         [](const Value& a, const Value& b) { return a * b; });
}

/// The first of the largest.
Tensors arg_max_op(Call& call) {
  call.require<std::int64_t>("select_last_index", 0);
  const Tensor& x = call.input(0);
  Tensor index = reduced(call, x, {x.axis(call.integer("axis", 0))}, [](const Value& scores) {
    // Counted from the end, the first has the largest number.
    const Indices places = first_indices(scores.width());
    const Value from_end = scores.graph().constant({places.rbegin(), places.rend()},
                                                   {.shape = places.size(), .precision = scores.type().precision});
    return static_cast<double>(places.back()) - maximum(where(scores == maximum(scores), from_end, -1));
  });
  return {{index.layout, Element::integer, convert(index.value, Precision::float64)}};
}

Tensors layer_normalization_op(Call& call) {
  const double epsilon = call.number("epsilon", 1e-5);
  call.ignore("stash_type");  // the least precision of the moments
  Tensor y = along(call, call.input(0), axes_from(call.input(0), call.integer("axis", -1)), [=](const Value& x) {
    const Value centred = x - mean(x);
    return centred / sqrt(mean(square(centred)) + epsilon);
  });
  y.value = y.value * call.spread(call.input(1), y.layout);
  if (call.has(2)) y.value = y.value + call.spread(call.input(2), y.layout, "bias");
  return {y};
}

Tensors batch_normalization_op(Call& call) {
  call.require<std::int64_t>("training_mode", 0);
  call.ignore("momentum");  // matters in that mode alone
  const Tensor& x = call.input(0);
  Integers by_channel(x.rank() - x.axis(1), 1);
  by_channel[0] = x.layout[1].size;
  // The mean and the variance have no role: they were measured, and training should not move them.
  const auto operand = [&](std::size_t index, const std::string& role = {}) {
    Tensor channels = reshaped(call.input(index), by_channel);
    if (role.empty()) channels.weight.clear();
    return call.spread(channels, x.layout, role);
  };
  const Value standard = (call.value(x) - operand(3)) / sqrt(operand(4) + call.number("epsilon", 1e-5));
  const Value scaled = standard * operand(1, "weight");
  return {{x.layout, x.element, scaled + operand(2, "bias")}};
}

Tensors dropout_op(Call& call) {
  call.ignore("ratio");
  call.ignore("seed");
  if (call.has(2) && call.known(2).numbers != std::vector{0.0}) {
    throw Error("it is in training mode; export the net in evaluation mode");
  }
  return {call.input(0)};
}

}  // namespace

OpTable layer_ops() {
  return {
      {"Gemm", gemm_op},
      {"MatMul", [](Call& call) { return Tensors{product(call, call.input(0), call.input(1))}; }},
      {"Softmax", normalising(softmax)},
      {"LogSoftmax", normalising(log_softmax)},
      {"ReduceSum", reducing(sum)},
      {"ReduceMean", reducing(mean)},
      {"ReduceMax", reducing(maximum)},
      {"ReduceProd", reducing(product_of_elements)},
      {"ReduceL1", reducing([](const Arg& x) { return sum(abs(x)); })},
      {"ReduceL2", reducing(norm)},
      {"ReduceSumSquare", reducing([](const Arg& x) { return sum(square(x)); })},
      {"ArgMax", arg_max_op},
      {"LayerNormalization", layer_normalization_op},
      {"BatchNormalization", batch_normalization_op},
      {"Dropout", dropout_op},
  };
}

}  // namespace weft::onnx
