// For z >= 0, erfc(z) = exp(-z^2) g(z), where g falls off only as 1/z. In u = (z - 3) / (z + 3) it is so smooth that a
// short Chebyshev series gives it to the last digits.

#include "weft/models/formats/onnx/error_function.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "weft/ops/ops.hpp"

namespace weft::onnx {
namespace {

constexpr double pivot = 3;
constexpr double farthest = 27;  // beyond it, exp(-z^2) is 0
/// Takes u + 1 to the range from 0 to 2.
constexpr double stretch = (farthest + pivot) / farthest;

/// Of the polynomial that meets g at the Chebyshev points.
std::vector<double> chebyshev_coefficients(std::size_t count) {
  using Wide = long double;
  std::vector<Wide> sums(count);
  for (std::size_t point = 0; point < count; ++point) {
    const Wide angle = std::numbers::pi_v<Wide> * (point + 0.5L) / count;
    const Wide u = (std::cos(angle) + 1) / stretch - 1;
    const Wide z = pivot * (1 + u) / (1 - u);
    const Wide g = std::erfc(z) * std::exp(z * z);
    for (std::size_t k = 0; k < count; ++k) sums[k] += g * std::cos(k * angle) * (k == 0 ? 1 : 2) / count;
  }
  return {sums.begin(), sums.end()};
}

}  // namespace

Value erfc(const Value& x) {
  const std::vector<double> c = chebyshev_coefficients(x.type().precision == Precision::float32 ? 11 : 24);
  const Value sign = where(x < 0, -1, 1);  // unlike abs, it leaves the slope at 0
  const Value z = min(sign * x, farthest);
  const Value t = 2 * stretch * z / (z + pivot) - 1;
  // Clenshaw's recurrence.
  Value later = c.back() + 0 * t;
  Value sum = c[c.size() - 2] + 2 * t * later;
  for (std::size_t k = c.size() - 3; k > 0; --k) later = std::exchange(sum, c[k] + 2 * t * sum - later);
  const Value tail = exp(-square(x)) * (c[0] + t * sum - later);
  return where(x < 0, 2 - tail, tail);
}

}  // namespace weft::onnx
