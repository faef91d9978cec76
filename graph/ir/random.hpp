#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace weft {

/// SplitMix64. The standard distributions differ between libraries; these give the same numbers everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// An independent stream for `key`, so that what one purpose draws never shifts another's numbers.
  [[nodiscard]] Random fork(std::uint64_t key) const { return Random(mix(mix(state_ + increment) ^ key)); }
  [[nodiscard]] Random fork(std::string_view key) const {
    Random stream = *this;
    for (const char letter : key) stream = stream.fork(static_cast<unsigned char>(letter));
    return stream;
  }

  std::uint64_t bits() { return mix(state_ += increment); }

  /// Uniform in [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  /// Uniform in [0, count), for a count below 2^32.
  std::size_t below(std::size_t count) { return ((bits() >> 32) * count) >> 32; }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace weft
