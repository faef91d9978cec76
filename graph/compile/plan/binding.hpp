#pragma once

#include <span>

#include "weft/graph/compile/plan/layout.hpp"

namespace weft::compile {

/// A tensor that the host reads and writes: a variable, or a constant that is not uniform.
struct Binding {
  /// Between the buffer that begins at `buffer`, and numbers that are ordered as in `Variable`.
  void read(const std::byte* buffer, std::span<double> numbers) const;
  void write(std::byte* buffer, std::span<const double> numbers) const;

  View view;
  Extents extent{1};
  std::vector<double> values;
  bool is_state = false;  // a setting, or an optimiser's memory
};

/// Throws unless a variable of `held` numbers is given as many.
void require_numbers(std::size_t held, std::size_t given);

}  // namespace weft::compile
