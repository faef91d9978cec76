#pragma once

#include "weft/models/report/outline.hpp"

namespace weft::reporting {

struct Box {
  [[nodiscard]] double right() const { return x + width; }
  [[nodiscard]] double bottom() const { return y + height; }
  [[nodiscard]] double middle() const { return y + height / 2; }

  double width = 0;
  double height = 0;
  double x = 0;
  double y = 0;
};

/// The room between one column of boxes and the next.
inline constexpr double column_gap = 34;

/// Where the parts of an outline lie: in columns, each to the right of what it reads. Linked blocks of one net are laid
/// out together, and then placed as one.
struct Placement {
  /// Moves `sizes`, which has a box for each block, into place.
  Placement(const Outline& outline, std::vector<Box> sizes);

  std::vector<Box> blocks;
  std::vector<std::pair<std::string, Box>> nets;
  Box whole;
};

}  // namespace weft::reporting
