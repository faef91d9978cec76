#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace weft {

/// Sets, while it lives, whether the processor treats denormal numbers as zero.
template <bool flushes>
class DenormalMode {
 public:
  DenormalMode() : callers_mode_(mode()) { set_mode(flushes ? callers_mode_ | flush : callers_mode_ & ~flush); }
  ~DenormalMode() { set_mode(callers_mode_); }
  DenormalMode(const DenormalMode&) = delete;
  DenormalMode& operator=(const DenormalMode&) = delete;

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

/// For Weft's own code, where decaying state would otherwise slow a run many times over.
using FlushDenormals = DenormalMode<true>;
/// For the user's code that it calls.
using KeepDenormals = DenormalMode<false>;

}  // namespace weft
