#pragma once

#include <vector>

// Fewer marks that look the same. Both ways work in pixels, so no outlier is lost and the size of the result does not
// depend on the number of rows.
namespace weft::reporting {

/// NaN in either coordinate is a gap.
struct Pixel {
  double x;
  double y;
};
using Pixels = std::vector<Pixel>;

/// The highest and the lowest point in each column of pixels, of a line that runs from left to right. A column that
/// has nothing but gaps is a gap.
Pixels envelope(const Pixels& line);

/// Neighbouring square cells of one row that hold about as many points each. It is measured in cells.
struct Run {
  int x;
  int y;
  int length;
};

/// The cells that hold any point, in `shades` lists: from the cells with the fewest to those with the most, by
/// logarithm.
std::vector<std::vector<Run>> binned(const Pixels& points, double cell_size, std::size_t shades);

}  // namespace weft::reporting
