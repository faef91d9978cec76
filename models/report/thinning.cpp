#include "weft/models/report/thinning.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace weft::reporting {

Pixels envelope(const Pixels& line) {
  Pixels result;
  for (auto first = line.begin(); first != line.end();) {
    const double edge = std::floor(first->x) + 1;
    const auto last = std::find_if(first + 1, line.end(), [&](const Pixel& point) { return point.x >= edge; });
    auto top = first;
    auto bottom = first;
    for (auto point = first; point != last; ++point) {
      if (point->y < top->y || std::isnan(top->y)) top = point;
      if (point->y > bottom->y || std::isnan(bottom->y)) bottom = point;
    }
    result.push_back(*std::min(top, bottom));
    if (top != bottom) result.push_back(*std::max(top, bottom));
    first = last;
  }
  return result;
}

std::vector<std::vector<Run>> binned(const Pixels& points, double cell_size, std::size_t shades) {
  std::map<std::pair<int, int>, double> counts;  // by row, then column
  double most = 0;
  for (const auto& [x, y] : points) {
    if (std::isnan(x + y)) continue;
    most = std::max(most, ++counts[{static_cast<int>(y / cell_size), static_cast<int>(x / cell_size)}]);
  }
  std::vector<std::vector<Run>> result(shades);
  for (const auto& [cell, count] : counts) {
    const auto [y, x] = cell;
    const double shade = static_cast<double>(shades) * std::log(count) / std::log(most + 1);
    std::vector<Run>& runs = result[static_cast<std::size_t>(shade)];
    if (runs.empty() || runs.back().y != y || runs.back().x + runs.back().length != x) runs.push_back({x, y, 0});
    ++runs.back().length;
  }
  return result;
}

}  // namespace weft::reporting
