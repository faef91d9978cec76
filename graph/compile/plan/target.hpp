#pragma once

#include "weft/graph/ir/type.hpp"

namespace weft::compile {

using Count = std::int64_t;
using BufferId = std::size_t;

constexpr Count ceil_div(Count a, Count b) { return (a + b - 1) / b; }
constexpr Count round_up(Count a, Count b) { return ceil_div(a, b) * b; }

enum class Scalar : std::uint8_t { boolean, i32, i64, f32, f64 };

constexpr Scalar scalar_of(Precision precision) { return precision == Precision::float32 ? Scalar::f32 : Scalar::f64; }
constexpr bool is_float(Scalar scalar) { return scalar == Scalar::f32 || scalar == Scalar::f64; }
constexpr Count bytes_of(Scalar scalar) { return scalar == Scalar::i64 || scalar == Scalar::f64 ? 8 : 4; }

/// What runs a function: a CPU for all members at once or, on a GPU, a thread or a block of threads for each member.
enum class Mapping : std::uint8_t { cpu, thread, block };
inline constexpr Count warp_threads = 32;

/// What the passes need to know of a processor.
struct Target {
  Count vector_bytes = 16;
  Count registers = 16;
  Mapping mapping = Mapping::cpu;
  /// On a GPU: how many members run a program that is written for one, and the most shared memory of a block.
  Count ensemble = 1;
  Count shared_bytes = 0;
  /// For tests: whether temporaries share memory, and whether a guard zone lies on each side of a buffer.
  bool reuses_buffers = true;
  bool guards_buffers = false;
};

}  // namespace weft::compile
