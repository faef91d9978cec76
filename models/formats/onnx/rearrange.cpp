// Moving the elements of tensors, whether they are known or computed.

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "weft/models/formats/onnx/tensor.hpp"
#include "weft/ops/vectors.hpp"

namespace weft::onnx {
namespace {

/// For each axis, how far each of its elements is from the first. An element's place is a sum of one from each.
using Offsets = std::vector<Indices>;

void require_within_limit(const Layout& layout) { std::ignore = width_of(layout); }

Offsets offsets_of(const Layout& layout) {
  Offsets offsets(layout.size());
  std::size_t stride = 1;
  for (std::size_t n = layout.size(); n-- > 0; stride *= layout[n].extent()) {
    for (std::size_t i = 0; i < layout[n].extent(); ++i) offsets[n].push_back(i * stride);
  }
  return offsets;
}

Indices places_of(const Offsets& offsets) {
  Indices places{0};
  for (const Indices& along : offsets) {
    Indices finer;
    for (const std::size_t place : places) {
      for (const std::size_t offset : along) finer.push_back(place + offset);
    }
    places = std::move(finer);
  }
  return places;
}

/// One slice for each run of neighbours.
Value elements_at(const Value& x, const Indices& places) {
  if (places.empty()) throw Error("the result is empty");
  if (places.size() == x.width() && places == first_indices(x.width())) return x;
  std::vector<Arg> runs;
  for (auto first = places.begin(); first != places.end();) {
    const auto gap = std::adjacent_find(first, places.end(), [](std::size_t a, std::size_t b) { return b != a + 1; });
    const auto last = gap == places.end() ? gap - 1 : gap;
    require_room(x.graph(), 1);
    runs.emplace_back(slice(x, *first, *last + 1));
    first = last + 1;
  }
  return runs.size() == 1 ? Value(runs[0]) : concat(runs);
}

Tensor picked(const Tensor& x, Layout layout, const Offsets& offsets) {
  require_within_limit(layout);
  const Indices places = places_of(offsets);
  Tensor result{.layout = std::move(layout), .element = x.element, .weight = x.weight};
  if (x.element == Element::text) result.texts = x.texts;
  if (x.is_known()) {
    for (const std::size_t place : places) result.numbers.push_back(x.numbers[place]);
  } else {
    result.value = elements_at(x.value, places);
  }
  return result;
}

bool is_same_along(const Tensor& x, std::size_t axis) {
  return x.is_known() && taken(x, axis, Indices(x.layout[axis].extent(), 0)).numbers == x.numbers;
}

}  // namespace

Indices first_indices(std::size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

void require_room(const Graph& graph, std::size_t more) {
  constexpr std::size_t most_nodes = 500'000;
  if (graph.size() + more > most_nodes) throw Error(fmt::format("the net takes more than {} nodes", most_nodes));
}

Tensor transposed(const Tensor& x, const Indices& order) {
  if (order.size() != x.rank() || !std::ranges::is_permutation(order, first_indices(x.rank()))) {
    throw Error(fmt::format("the axes do not fit shape {}, or one of them is there twice", to_string(x.layout)));
  }
  const Offsets before = offsets_of(x.layout);
  Layout layout;
  Offsets offsets;
  for (const std::size_t axis : order) {
    layout.push_back(x.layout[axis]);
    offsets.push_back(before[axis]);
  }
  return picked(x, layout, offsets);
}

Tensor taken(const Tensor& x, std::size_t axis, const Indices& indices) {
  x.require_within_row(axis);
  Offsets offsets = offsets_of(x.layout);
  const Indices all = std::exchange(offsets[axis], {});
  for (const std::size_t index : indices) {
    if (index >= all.size()) throw Error(fmt::format("an index is beyond shape {}", to_string(x.layout)));
    offsets[axis].push_back(all[index]);
  }
  Layout layout = x.layout;
  layout[axis].size = std::ssize(indices);
  Tensor part = picked(x, layout, offsets);
  // Parts of one initializer are different weights, even if they start out equal.
  if (!x.weight.empty() && !indices.empty() && indices.size() < all.size())
    part.weight += fmt::format(".{}", indices[0]);
  return part;
}

Tensor expanded(const Tensor& x, const Layout& layout) {
  if (common_layout(x.layout, layout) != layout) {
    throw Error(fmt::format("shape {} does not fit {}", to_string(x.layout), to_string(layout)));
  }
  if (x.varies() && rows_of(x.layout) != rows_of(layout)) {
    throw Error(fmt::format("repeating shape {} to {} mixes rows or steps", to_string(x.layout), to_string(layout)));
  }
  require_within_limit(layout);
  const std::size_t added = layout.size() - x.rank();
  Offsets offsets = offsets_of(x.layout);
  offsets.insert(offsets.begin(), added, {0});
  for (std::size_t n = 0; n < layout.size(); ++n) {
    if (offsets[n].size() == layout[n].extent()) continue;
    if (offsets[n].size() > 1 && !is_same_along(x, n - added)) {
      throw Error(fmt::format("an operand of shape {} is not the same for each row", to_string(x.layout)));
    }
    offsets[n].assign(layout[n].extent(), 0);
  }
  return picked(x, layout, offsets);
}

Tensor joined(Tensors parts, std::size_t axis) {
  // With the axis in front, the parts lie end to end.
  Indices to_front = first_indices(parts[0].rank());
  std::swap(to_front[0], to_front[axis]);
  Layout layout;
  std::int64_t length = 0;
  for (Tensor& part : parts) {
    if (part.rank() == to_front.size()) part.require_within_row(axis);
    part = transposed(part, to_front);
    length += part.layout[0].size;
    layout = common_layout(layout, {part.layout.begin() + 1, part.layout.end()});
  }
  layout.insert(layout.begin(), {length});
  require_within_limit(layout);

  Tensor whole{layout, parts[0].element};
  std::vector<Arg> values;
  for (const Tensor& part : parts) {
    layout[0] = part.layout[0];
    const Tensor filled = expanded(part, layout);
    whole.numbers.insert(whole.numbers.end(), filled.numbers.begin(), filled.numbers.end());
    if (!filled.is_known()) values.emplace_back(filled.value);
  }
  if (!values.empty()) whole.value = concat(values);
  return transposed(whole, to_front);
}

}  // namespace weft::onnx
