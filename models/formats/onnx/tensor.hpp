#pragma once

#include <array>

#include "weft/graph/ir/graph.hpp"
#include "weft/models/formats/onnx/document.hpp"

// ONNX describes whole batches and Weft one row. These tensors know which of their axes run over rows, and hold the
// elements along the others as one vector, so that every rearrangement is a choice of that vector's elements.
namespace weft::onnx {

/// The sizes that stand in for a free first and second axis of the input. Arithmetic on shapes can then simply be done,
/// and since they are large primes, a multiple of one is known to depend on the data.
inline constexpr std::array<std::int64_t, 2> free_sizes{46'337, 46'349};

/// One of the leading axes of the input, which are the batch and time.
struct RowAxis {
  std::size_t index;
  std::int64_t size;
  auto operator<=>(const RowAxis&) const = default;
};

struct Axis {
  /// How many elements one row has along it.
  [[nodiscard]] std::size_t extent() const { return rows.empty() ? static_cast<std::size_t>(size) : 1; }
  bool operator==(const Axis&) const = default;

  std::int64_t size = 1;
  /// What it runs over, if not over a row's own elements. Reshaping can merge two.
  std::vector<RowAxis> rows;
};

using Layout = std::vector<Axis>;
using Indices = std::vector<std::size_t>;

/// An axis as ONNX counts them, with -1 for the last.
std::size_t axis_among(std::size_t rank, std::int64_t number);
/// An axis that has one of `free_sizes` runs over rows.
Layout layout_of(const Integers& sizes);
Integers sizes_of(const Layout& layout);
std::vector<RowAxis> rows_of(const Layout& layout);
std::string to_string(const Layout& layout);
/// The number of elements in one row, which must be within the limit.
std::size_t width_of(const Layout& layout);
/// What `a` and `b` broadcast to.
Layout common_layout(const Layout& a, const Layout& b);

struct Tensor {
  static Tensor known(Array array, std::string weight = {});

  /// Whether the numbers are here, and not computed by the graph.
  [[nodiscard]] bool is_known() const { return value.empty(); }
  [[nodiscard]] bool varies() const { return !is_known() && value.varies_over(Axes::data); }
  [[nodiscard]] bool is_zero() const;
  [[nodiscard]] std::size_t rank() const { return layout.size(); }
  [[nodiscard]] std::size_t axis(std::int64_t number) const { return axis_among(rank(), number); }
  /// Refuses an axis that runs over rows, which Weft keeps apart.
  void require_within_row(std::size_t axis) const;
  /// Whether it is integers that hold one of `free_sizes`, which mean something only as a shape.
  [[nodiscard]] bool has_free_size() const;
  void require_no_free_size() const;

  Layout layout;
  Element element = Element::float32;
  Value value;
  std::vector<double> numbers;
  /// The initializer that the numbers come from, if they are to be trained.
  std::string weight;
  /// Of text, what the elements are indices of. Of a map, its keys.
  std::shared_ptr<const Names> texts;
};

using Tensors = std::vector<Tensor>;

/// From 0 up to `count`.
Indices first_indices(std::size_t count);
/// Refuses to let `graph` grow by `more` nodes past what a file may ask for.
void require_room(const Graph& graph, std::size_t more);

Tensor reshaped(Tensor x, const Integers& sizes);
Tensor transposed(const Tensor& x, const Indices& order);
/// The elements at `indices` along one axis.
Tensor taken(const Tensor& x, std::size_t axis, const Indices& indices);
/// Broadcast to `layout`. Known numbers that fill an axis over rows must be the same for each row.
Tensor expanded(const Tensor& x, const Layout& layout);
/// Along one axis. Either all of `parts` are known, or none.
Tensor joined(Tensors parts, std::size_t axis);

}  // namespace weft::onnx
