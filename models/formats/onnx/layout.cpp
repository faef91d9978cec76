// The shapes of tensors.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "weft/models/formats/onnx/tensor.hpp"

namespace weft::onnx {
namespace {

/// Far beyond any tensor, and short of where a product of sizes overflows.
constexpr double largest_product = 0x1p62;

double product_of(const Integers& sizes) {
  double product = 1;
  for (const std::int64_t size : sizes) product *= std::max(1.0, static_cast<double>(size));
  return product;
}

/// Finds the axes of `to` that take over the row axes of `from`: those with as many elements before them.
void carry_rows(const Layout& from, Layout& to) {
  std::multimap<std::int64_t, RowAxis> by_elements_before;
  for (std::int64_t before = 1; const Axis& axis : from) {
    for (const RowAxis& rows : axis.rows) by_elements_before.emplace(std::exchange(before, before * rows.size), rows);
    if (axis.rows.empty()) before *= axis.size;
  }
  for (std::int64_t before = 1; Axis & axis : to) {
    const std::int64_t after = before * axis.size;
    for (auto next = by_elements_before.find(before); before < after && next != by_elements_before.end();
         next = by_elements_before.find(before)) {
      axis.rows.push_back(next->second);
      before *= next->second.size;
      by_elements_before.erase(next);
    }
    if (!axis.rows.empty() && before != after) break;
    before = after;
    if (by_elements_before.empty()) return;
  }
  if (!rows_of(from).empty()) {
    throw Error(fmt::format("reshaping {} in this way mixes rows with columns", to_string(from)));
  }
}

}  // namespace

std::size_t axis_among(std::size_t rank, std::int64_t number) {
  const auto count = static_cast<std::int64_t>(rank);
  if (number < -count || number >= count) throw Error(fmt::format("there is no axis {} among {}", number, rank));
  return static_cast<std::size_t>(number < 0 ? number + count : number);
}

Layout layout_of(const Integers& sizes) {
  Layout layout;
  for (const std::int64_t size : sizes) {
    layout.push_back({size});
    for (std::size_t n = 0; n < free_sizes.size(); ++n) {
      if (size == free_sizes[n]) layout.back().rows = {{n, size}};
    }
  }
  return layout;
}

Integers sizes_of(const Layout& layout) {
  Integers sizes;
  for (const Axis& axis : layout) sizes.push_back(axis.size);
  return sizes;
}

std::vector<RowAxis> rows_of(const Layout& layout) {
  std::vector<RowAxis> rows;
  for (const Axis& axis : layout) rows.insert(rows.end(), axis.rows.begin(), axis.rows.end());
  return rows;
}

std::string to_string(const Layout& layout) {
  Names sizes;
  for (const Axis& axis : layout) sizes.push_back(axis.rows.empty() ? std::to_string(axis.size) : "rows");
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

std::size_t width_of(const Layout& layout) {
  Integers extents;
  for (const Axis& axis : layout) extents.push_back(axis.rows.empty() ? axis.size : 1);
  if (product_of(sizes_of(layout)) > largest_product) throw Error("a tensor is too large");
  return count_of(extents);
}

Layout common_layout(const Layout& a, const Layout& b) {
  const auto yields = [](const Axis& x, const Axis& to) {
    return x == to || (x.rows.empty() && (x.size == 1 || x.size == to.size));
  };
  Layout common = a.size() < b.size() ? b : a;
  const Layout& shorter = a.size() < b.size() ? a : b;
  for (std::size_t n = 0; n < shorter.size(); ++n) {
    Axis& axis = common[common.size() - shorter.size() + n];
    if (yields(axis, shorter[n])) axis = shorter[n];
    if (!yields(shorter[n], axis))
      throw Error(fmt::format("shapes {} and {} do not match", to_string(a), to_string(b)));
  }
  return common;
}

Tensor Tensor::known(Array array, std::string weight) {
  Tensor tensor{.element = array.element,
                .numbers = std::move(array.numbers),
                .weight = std::move(weight),
                .texts = std::move(array.texts)};
  for (const std::int64_t size : array.sizes) tensor.layout.push_back({size});
  return tensor;
}

bool Tensor::is_zero() const { return is_known() && std::ranges::count(numbers, 0.0) == std::ssize(numbers); }

void Tensor::require_within_row(std::size_t axis) const {
  if (layout[axis].rows.empty()) return;
  throw Error(fmt::format("axis {} of shape {} is the batch or time, along which only a recurrent op can work", axis,
                          to_string(layout)));
}

bool Tensor::has_free_size() const {
  return element == Element::integer && std::ranges::any_of(free_sizes, [&](std::int64_t size) {
           return std::ranges::any_of(numbers,
                                      [&](double number) { return number != 0 && std::fmod(number, size) == 0; });
         });
}

void Tensor::require_no_free_size() const {
  if (has_free_size()) throw Error("it computes with the size of the batch or the sequence");
}

Tensor reshaped(Tensor x, const Integers& sizes) {
  Layout layout;
  for (const std::int64_t size : sizes) layout.push_back({size});
  const std::size_t width = width_of(x.layout);
  if (std::ranges::all_of(sizes, [](std::int64_t size) { return size >= 0; }) && product_of(sizes) <= largest_product) {
    carry_rows(x.layout, layout);
    if (width_of(layout) == width) {
      x.layout = std::move(layout);
      return x;
    }
  }
  throw Error(fmt::format("shape {} cannot become [{}]", to_string(x.layout), fmt::join(sizes, ", ")));
}

}  // namespace weft::onnx
