#pragma once

#include <cstdint>

#include "weft/models/report/axis.hpp"
#include "weft/models/report/html.hpp"

namespace weft::reporting {

inline constexpr std::size_t colours = 7;
inline constexpr std::size_t black = 6;
inline constexpr double page_width = 960;

enum class Mark : std::uint8_t {
  dots,
  line,   // from left to right
  faint,  // a line in the background
  area,   // the inside of a closed outline
  band,   // an area in the background
};

struct Series {
  Mark mark;
  Numbers x;
  Numbers y;
  std::size_t colour = 0;
  /// For the legend, if not empty.
  std::string name;
};

/// A dashed line where the points would lie if all were well. The diagonal also gives both axes one range.
enum class Guide : std::uint8_t { none, zero, diagonal };

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  Guide guide = Guide::none;
  /// Stretches of x to shade.
  std::vector<std::pair<double, double>> shaded;
  double width = page_width / 3;
  double height = 270;
};

/// `count` numbers from `first`, one apart.
Numbers counting(double first, std::size_t count);

/// The outline of a histogram of the numbers that are not missing.
Series histogram(const Numbers& numbers);

/// Gives the charts one width, so that two, three or four fill a row of the page.
void fill_rows(std::vector<Chart>& charts);

/// A figure of charts side by side, under one legend. The caption goes on to say what was thinned.
Html figure(std::vector<Chart> charts, std::string caption);

}  // namespace weft::reporting
