#pragma once

#include "weft/graph/ir/value.hpp"

namespace weft {

/// `x` from `steps` steps earlier, and `start` before the record has had that many. The only way to close a loop.
Value prev(const Arg& x, std::size_t steps = 1, const Operand& start = 0);

/// Whether `node` is what `prev` gives when it has a start. Its operands are a condition, the start and the delay.
bool is_started_delay(const Value& node);

/// A tapped delay line: prev(x, 1) to prev(x, count), side by side.
Value taps(const Arg& x, std::size_t count);

}  // namespace weft
