#pragma once

#include <span>
#include <string>
#include <vector>

namespace weft {

/// NaN unless the whole cell is a number as a program would write it.
double parse_number(std::string_view cell);
/// The same as a person might: with this decimal mark, and with thousands set apart by the other mark or by spaces.
double parse_number(std::string_view cell, char decimal);
/// Under either decimal mark.
bool is_number(std::string_view cell);

/// Four significant digits, or "-" for NaN.
std::string brief(double number);

/// What the cells of a column, or of a table, show of its decimal mark.
struct Marks {
  void add(std::span<const std::string_view> cells);

  std::size_t points = 0;  // cells that are numbers only if it is the point
  std::size_t commas = 0;
  bool doubtful_points = false;  // such as 1.200, a different number under each
  bool doubtful_commas = false;
};

}  // namespace weft
