#include "weft/models/report/axis.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/models/report/text.hpp"

namespace weft::reporting {
namespace {

int exponent_of(double x) { return static_cast<int>(std::floor(std::log10(x) + 1e-9)); }

/// The least of 1, 2, 5, 10, 20 and so on that is at least `least`.
double round_step(double least) {
  const double decade = std::pow(10, exponent_of(least));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * decade >= least) return multiple * decade;
  }
  return 10 * decade;
}

/// The multiples of `step` from `low` to `high`.
Numbers multiples(double step, double low, double high) {
  Numbers values;
  for (auto n = std::llround(std::ceil(low / step)); static_cast<double>(n) * step <= high; ++n)
    values.push_back(static_cast<double>(n) * step);
  return values;
}

/// With the digits that tell multiples of `step` apart, among numbers as large as `largest`.
std::string label_of(double value, double step, double largest) {
  std::string text;
  if (largest >= 1e-4 && largest < 1e7) {
    text = fmt::format("{:.{}f}", std::abs(value), std::max(0, -exponent_of(step)));
  } else {
    text = fmt::format("{:.{}g}", std::abs(value), std::max(1, exponent_of(largest) - exponent_of(step) + 1));
  }
  return value < 0 ? "−" + text : text;
}

}  // namespace

void Extent::cover(std::span<const double> numbers) {
  for (const double x : numbers) {
    if (!admits(x)) continue;
    least = std::min(least, x);
    greatest = std::max(greatest, x);
  }
}

Ruler::Ruler(Axis axis, double first, double last)
    : axis_(std::move(axis)),
      first_(first),
      last_(last),
      is_log_(axis_.extent.least > 0 && axis_.extent.greatest > axis_.log_beyond * axis_.extent.least) {
  if (!axis_.labels.empty()) {
    low_ = -0.5;
    high_ = static_cast<double>(axis_.labels.size()) - 0.5;
  } else if (!axis_.extent.empty()) {
    low_ = position(axis_.extent.least);
    high_ = position(axis_.extent.greatest);
    const bool is_flat = high_ - low_ <= 1e-12 * std::abs(high_) + 1e-150;
    const double margin = is_flat ? std::max(1.0, 0.1 * std::abs(high_)) : 0.04 * (high_ - low_);
    low_ -= margin;
    high_ += margin;
  }
}

double Ruler::pixel(double value) const {
  return Extent::admits(value) ? first_ + (last_ - first_) * (position(value) - low_) / (high_ - low_) : missing;
}

std::vector<Tick> Ruler::linear_ticks(double most) const {
  const double step = std::max(round_step((high_ - low_) / most), axis_.counts ? 1.0 : 0.0);
  std::vector<Tick> ticks;
  for (const double value : multiples(step, low_, high_))
    ticks.push_back({pixel(value), label_of(value, step, std::max(-low_, high_))});
  return ticks;
}

std::vector<Tick> Ruler::log_ticks(double most) const {
  const Numbers factors = 3 * (high_ - low_) <= most ? Numbers{1, 2, 5} : Numbers{1};
  std::vector<Tick> ticks;
  for (const double exponent : multiples(std::ceil((high_ - low_) / most), low_ - 1, high_)) {
    for (const double factor : factors) {
      const double value = factor * std::pow(10, exponent);
      if (position(value) >= low_ && position(value) <= high_)
        ticks.push_back({pixel(value), label_of(value, value, value)});
    }
  }
  return ticks.size() < 2 && factors.size() == 1 ? log_ticks(most + 1) : ticks;
}

std::vector<Tick> Ruler::category_ticks(double most) const {
  const double step = std::ceil((high_ - low_) / most);
  const double room = first_ > last_ ? 300 : (last_ - first_) * step / (high_ - low_) - 2;
  std::vector<Tick> ticks;
  for (const double at : multiples(step, low_, high_))
    ticks.push_back({pixel(at), shortened(axis_.labels[static_cast<std::size_t>(at)], room)});
  return ticks;
}

std::vector<Tick> Ruler::ticks() const {
  const bool is_vertical = first_ > last_;
  const double length = std::abs(last_ - first_);
  if (!axis_.labels.empty()) return category_ticks(length / (is_vertical ? 14 : 40));
  const auto crowd = [](const Tick& a, const Tick& b) {
    return b.pixel - a.pixel < (width_of(a.label) + width_of(b.label)) / 2 + 12;
  };
  for (int most = std::clamp(static_cast<int>(length / 24), 3, 12);; --most) {
    std::vector<Tick> ticks = is_log_ ? log_ticks(most) : linear_ticks(most);
    if (is_vertical || most == 2 || std::ranges::adjacent_find(ticks, crowd) == ticks.end()) return ticks;
  }
}

}  // namespace weft::reporting
