// ONNX's ops that cut tensors apart and join them.

#include <algorithm>
#include <limits>

#include "weft/models/formats/onnx/importer.hpp"
#include "weft/ops/ops.hpp"

namespace weft::onnx {
namespace {

/// A row holds what the net gives for the sequence that ends with it, so each step is the last one in its turn.
Tensor last_step(const Call& call, Tensor x, std::size_t axis) {
  if (x.varies()) call.take_for_time(x.layout[axis]);
  x.layout[axis] = {};
  return x;
}

Tensor sliced(const Call& call, const Tensor& x, std::size_t axis, std::int64_t start, std::int64_t end,
              std::int64_t step) {
  const std::int64_t size = x.layout[axis].size;
  if (!x.layout[axis].rows.empty()) {
    const bool reaches_end = step == 1 && (end == size || end >= std::numeric_limits<std::int32_t>::max());
    if (reaches_end && start == 0) return x;
    if (reaches_end && start == -1) return last_step(call, x, axis);
  }
  x.require_within_row(axis);
  if (step == 0) throw Error("its step is 0");
  const auto bounded = [&](std::int64_t index, std::int64_t least) {
    return std::min(std::max(index < 0 ? index + size : index, least), step > 0 ? size : size - 1);
  };
  const std::int64_t stop = bounded(end, step > 0 ? 0 : -1);
  Indices indices;
  for (std::int64_t i = bounded(start, 0); step > 0 ? i < stop : i > stop; i += step) {
    indices.push_back(static_cast<std::size_t>(i));
  }
  return taken(x, axis, indices);
}

Tensors slice_op(Call& call) {
  const Integers starts = call.list("starts", 1).value_or(Integers());
  const Integers ends = call.list("ends", 2).value_or(Integers());
  const Indices leading = first_indices(starts.size());
  const Integers axes = call.list("axes", 3).value_or(Integers(leading.begin(), leading.end()));
  const Integers steps = call.has(4) ? call.integers(4) : Integers(starts.size(), 1);
  Tensor x = call.input(0);
  if (starts.size() > x.rank() || std::set{starts.size(), ends.size(), axes.size(), steps.size()}.size() != 1) {
    throw Error("its starts, ends, axes and steps do not fit each other");
  }
  for (std::size_t n = 0; n < starts.size(); ++n) x = sliced(call, x, x.axis(axes[n]), starts[n], ends[n], steps[n]);
  return {x};
}

/// The elements that the second input names along `axis`, laid out as `in_its_place`.
Tensors gathered(const Call& call, std::size_t axis, const Layout& in_its_place) {
  const Tensor& x = call.input(0);
  const Integers wanted = call.integers(1);
  if (!rows_of(in_its_place).empty()) throw Error("its indices must not run over rows");
  Indices indices;
  for (const std::int64_t i : wanted) indices.push_back(static_cast<std::size_t>(i < 0 ? i + x.layout[axis].size : i));
  const bool is_last_step = !x.layout[axis].rows.empty() && wanted == Integers{-1};
  Tensor result = is_last_step ? last_step(call, x, axis) : taken(x, axis, indices);
  const auto place = result.layout.erase(result.layout.begin() + static_cast<std::ptrdiff_t>(axis));
  result.layout.insert(place, in_its_place.begin(), in_its_place.end());
  return {result};
}

/// The entry of a known list that each row picks for itself, as a classifier picks its label. It is NaN for an index
/// beyond the list.
Tensor looked_up(Call& call, const Tensor& list, const Tensor& index) {
  if (!list.is_known() || list.rank() != 1 || list.numbers.empty() || index.element != Element::integer ||
      index.value.width() != 1)
    throw Error("an index that depends on the data must pick one entry of a constant list");
  const Value entries = call.value(list);
  const Indices places = first_indices(list.numbers.size());
  const Value is_chosen =
      index.value == entries.graph().constant({places.begin(), places.end()},
                                              {.shape = places.size(), .precision = Precision::float64});
  const Value found = sum(where(is_chosen, convert(entries, Precision::float64), 0)) / sum(is_chosen);
  return {.layout = index.layout,
          .element = list.element,
          .value = convert(found, precision_of(list.element)),
          .texts = list.texts};
}

Tensors gather_op(Call& call) {
  const std::size_t axis = call.input(0).axis(call.integer("axis", 0));
  if (!call.input(1).is_known()) return {looked_up(call, call.input(0), call.input(1))};
  return gathered(call, axis, call.input(1).layout);
}

Tensors gather_nd_op(Call& call) {
  call.require<std::int64_t>("batch_dims", 0);
  const Layout& layout = call.input(1).layout;
  if (layout.empty() || layout.back().size != 1) throw Error("an index into several axes at once is not supported");
  return gathered(call, call.input(0).axis(0), {layout.begin(), layout.end() - 1});
}

Tensors split_op(Call& call) {
  const Tensor& x = call.input(0);
  const std::size_t axis = x.axis(call.integer("axis", 0));
  const std::int64_t count = std::ssize(call.node().outputs);
  const std::int64_t size = x.layout[axis].size;
  call.require("num_outputs", count);
  x.require_within_row(axis);
  const auto lengths = call.list("split", 1);
  if (lengths && std::ssize(*lengths) != count) throw Error("its lengths do not fit its outputs");
  Tensors parts;
  for (std::int64_t first = 0; std::ssize(parts) < count;) {
    const std::int64_t length = lengths ? (*lengths)[parts.size()] : std::min((size + count - 1) / count, size - first);
    if (length < 0 || length > size - first) throw Error("its lengths do not fit its input");
    call.importer().charge(x);
    parts.push_back(sliced(call, x, axis, first, first + length, 1));
    first += length;
  }
  return parts;
}

Tensors concat_op(Call& call) {
  Tensors parts = call.inputs();
  const std::size_t axis = parts[0].axis(call.integer("axis", 0));
  if (std::ranges::all_of(parts, &Tensor::is_known)) {
    const bool is_trained = std::ranges::any_of(parts, [](const Tensor& part) { return !part.weight.empty(); });
    Tensor whole = joined(std::move(parts), axis);
    if (is_trained && !call.node().outputs.empty()) whole.weight = "joined as " + call.node().outputs[0];
    return {whole};
  }
  for (Tensor& part : parts) part = {part.layout, part.element, call.value(part)};
  return {joined(std::move(parts), axis)};
}

}  // namespace

OpTable selection_ops() {
  return {
      {"Slice", slice_op}, {"Gather", gather_op}, {"GatherND", gather_nd_op},
      {"Split", split_op}, {"Concat", concat_op},
  };
}

}  // namespace weft::onnx
