#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace weft {

/// Treats denormal numbers as zero while it lives. Decaying state would otherwise slow a run many times over.
class FlushDenormals {
 public:
  FlushDenormals() : callers_mode_(mode()) { set_mode(callers_mode_ | flush); }
  ~FlushDenormals() { set_mode(callers_mode_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
#if defined(__x86_64__)
  using Mode = std::uint32_t;
  static constexpr Mode flush = 0x8040;  // flush-to-zero and denormals-are-zero
  static Mode mode() { return _mm_getcsr(); }
  static void set_mode(Mode mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
  using Mode = std::uint64_t;
  static constexpr Mode flush = Mode{1} << 24;
  static Mode mode() {
    Mode mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void set_mode(Mode mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "Weft runs on x86-64 and AArch64"
#endif

  Mode callers_mode_;
};

}  // namespace weft
