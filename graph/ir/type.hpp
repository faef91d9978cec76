#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace weft {

enum class Precision : std::uint8_t { float32, float64 };

/// The nearest number that `precision` can hold.
inline double round_to(Precision precision, double x) {
  return precision == Precision::float32 ? static_cast<float>(x) : x;
}

/// The shape of a value in one row: a vector, or a matrix stored by rows. A scalar is a vector of width 1.
struct Shape {
  Shape(std::size_t width = 1) : rows(width) {}
  Shape(std::size_t row_count, std::size_t column_count) : rows(row_count), columns(column_count), is_matrix(true) {}

  [[nodiscard]] std::size_t size() const { return rows * columns; }
  bool operator==(const Shape&) const = default;

  std::size_t rows;
  std::size_t columns = 1;
  bool is_matrix = false;
};

/// The axes that an executor adds to the one row that the user describes.
enum class Axes : std::uint8_t { none = 0, row = 1, time = 2, data = row | time, member = 4, all = data | member };

constexpr Axes operator|(Axes a, Axes b) { return Axes(std::uint8_t(a) | std::uint8_t(b)); }
constexpr Axes operator-(Axes a, Axes b) { return Axes(std::uint8_t(a) & ~std::uint8_t(b)); }
constexpr bool overlap(Axes a, Axes b) { return a - b != a; }

struct Type {
  Shape shape;
  Axes axes = Axes::none;
  Precision precision = Precision::float32;

  [[nodiscard]] Type with(Shape other) const { return {other, axes, precision}; }
  [[nodiscard]] Type with(Axes other) const { return {shape, other, precision}; }
  [[nodiscard]] Type with(Precision other) const { return {shape, axes, other}; }
  bool operator==(const Type&) const = default;
};

inline std::string to_string(Precision precision) { return precision == Precision::float32 ? "float32" : "float64"; }

inline std::string to_string(Shape shape) {
  return "(" + std::to_string(shape.rows) + (shape.is_matrix ? ", " + std::to_string(shape.columns) : "") + ")";
}

}  // namespace weft
