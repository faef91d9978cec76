#include "weft/ops/vectors.hpp"

#include <utility>

#include <fmt/core.h>

#include "weft/ops/arithmetic.hpp"
#include "weft/ops/custom.hpp"

namespace weft {
namespace {

Op product(const char* name, Product product, GradientRule gradient) {
  return builtin(
      {.name = name, .kind = Kind::product, .arity = 2, .product = product, .gradient = std::move(gradient.call)});
}

const Op matrix_vector_op = product("matmul", Product::matrix_vector,
                                    [](auto w, auto x, auto, auto dy) { return Values{outer(dy, x), matmul(dy, w)}; });
const Op vector_matrix_op = product("vector_matmul", Product::vector_matrix,
                                    [](auto x, auto w, auto, auto dy) { return Values{matmul(w, dy), outer(x, dy)}; });
const Op outer_op = product("outer", Product::outer,
                            [](auto a, auto b, auto, auto dy) { return Values{matmul(dy, b), matmul(a, dy)}; });

const Op largest_op = builtin({
    .name = "largest",
    .kind = Kind::reduction,
    .arity = 1,
    .reduction = Reduction::max,
    .gradient =
        [](const Values& x, const Value& y, const Value& dy) {
          const Value is_largest = equal_op(x[0], y);
          return Values{where_op(is_largest, dy / sum(is_largest), 0)};
        },
    .gate = Gate::kink,
});

Value multiply(const Op& op, Shape shape, const Value& a, const Value& b) {
  return a.graph().add(op, {shape, a.type().axes | b.type().axes, a.type().precision}, {a, b});
}

}  // namespace

Value matmul(const Arg& a, const Arg& b) {
  if (!a.shape().is_matrix && b.shape().is_matrix) return multiply(vector_matrix_op, b.shape().columns, a, b);
  return multiply(matrix_vector_op, a.shape().rows, a, b);
}

Value outer(const Arg& a, const Arg& b) { return multiply(outer_op, {a.width(), b.width()}, a, b); }

Value sum(const Arg& x) { return conform(x, x.type().with(Shape())); }
Value mean(const Arg& x) { return sum(x) * (1 / static_cast<double>(x.width())); }
Value norm(const Arg& x) { return sqrt(sum(square(x))); }
Value largest(const Arg& x) { return x.graph().add(largest_op, x.type().with(Shape()), {x}); }

Value concat(const std::vector<Arg>& parts) {
  if (parts.empty()) throw Error("'concat' needs at least one value");
  std::vector<std::size_t> offsets;
  std::size_t width = 0;
  for (const Value& part : parts) offsets.push_back(std::exchange(width, width + part.width()));
  return embed({parts.begin(), parts.end()}, std::move(offsets), width);
}

Values split(const Arg& x, std::size_t count) {
  if (count == 0 || x.width() % count != 0) {
    throw Error(fmt::format("shape {} cannot be split into {} equal parts", to_string(x.shape()), count),
                x.graph().place());
  }
  const std::size_t width = x.width() / count;
  Values parts;
  for (std::size_t first = 0; first < x.width(); first += width) parts.push_back(slice(x, first, first + width));
  return parts;
}

}  // namespace weft
