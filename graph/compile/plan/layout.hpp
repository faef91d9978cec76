#pragma once

#include <array>
#include <optional>

#include "weft/graph/compile/plan/program.hpp"
#include "weft/graph/compile/plan/target.hpp"

namespace weft::compile {

/// The dimensions that kernels loop over: the three axes, a value's own rows and columns, and a product's inner index.
/// `none` has an extent of 1; scalar code is code whose lanes run along it.
enum class Dim : std::uint8_t { time, row, member, i, j, k, none };
inline constexpr std::array all_dims{Dim::time, Dim::row, Dim::member, Dim::i, Dim::j, Dim::k};

template <class T>
class PerDim {
 public:
  explicit PerDim(const T& everywhere = T()) { items_.fill(everywhere); }
  T& operator[](Dim dim) { return items_[static_cast<std::size_t>(dim)]; }
  const T& operator[](Dim dim) const { return items_[static_cast<std::size_t>(dim)]; }
  bool operator==(const PerDim&) const = default;

 private:
  std::array<T, all_dims.size() + 1> items_;
};

using Extents = PerDim<Count>;
using Strides = PerDim<Count>;

/// What transposing costs, in vector operations.
inline constexpr Count per_transposed_vector = 6;

/// Roughly how many vector operations an instruction takes.
Count instruction_cost(Instruction instruction);

Count volume(const Extents& extents);

/// A way to read a tensor. Slicing, broadcasting and delaying change the view and move no data.
struct View {
  BufferId tensor = 0;
  Count offset = 0;
  Strides stride{0};               // 0 where the value does not vary; the stride in time belongs to the tensor
  Count shift = 0;                 // in time steps
  std::optional<double> constant;  // in place of a tensor
  Scalar scalar = Scalar::f32;

  /// Whether a vector along `dim` is one load, or one broadcast.
  [[nodiscard]] bool suits(Dim dim) const { return stride[dim] <= 1; }
  bool operator==(const View&) const = default;
};

/// The sizes and the use of vector lanes that all kernels of a program agree on.
struct Geometry {
  static Geometry choose(const Program& program, const Plan& plan, const Target& target);

  [[nodiscard]] Extents extents(const Type& type) const;
  /// The dimension along which values of `type` fill a vector.
  [[nodiscard]] Dim lane(const Type& type) const;
  /// The lanes of a vector along a dimension of this extent, and the number of such vectors.
  [[nodiscard]] Count width(Count extent) const;
  [[nodiscard]] Count vectors(Count extent) const { return ceil_div(extent, width(extent)); }

  struct Layout {
    Strides stride{0};
    Count size = 1;
  };
  /// `lane` is innermost and padded to whole vectors. The padding holds junk, which no result may depend on.
  [[nodiscard]] Layout layout(const Extents& extents, Dim lane) const;

  Count window = 1;
  Count rows = 1;    // in a block, the part of a batch that is worked on at once so that it stays in cache
  Count blocks = 1;  // in a batch
  Count members = 1;
  bool masked = false;  // a block may have rows, or steps, that do not exist
  Count lanes = 1;
  Count registers = 16;
  Mapping mapping = Mapping::cpu;
  Count ensemble = 1;       // as in `Target`
  Count block_threads = 1;  // that share each kernel, under `Mapping::block`
  /// What goes in the lanes of the values that vary over it; other values put their own elements there.
  Dim preferred = Dim::none;
};

}  // namespace weft::compile
