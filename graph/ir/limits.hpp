#pragma once

#include <cstddef>

/// Sizes past which Weft refuses before it allocates.
namespace weft::limits {

inline constexpr std::size_t nodes = 20'000'000;
inline constexpr std::size_t elements = std::size_t{1} << 27;  // of one value
inline constexpr std::size_t weights = std::size_t{1} << 28;   // of a graph, over all members
inline constexpr std::size_t delay = 1'000'000;
inline constexpr std::size_t members = 1'000'000;
inline constexpr std::size_t variants = 100'000;  // of a study
inline constexpr std::size_t rows = 2'000'000'000;
inline constexpr std::size_t arena_bytes = std::size_t{16} << 30;
inline constexpr std::size_t least_squares_bytes = std::size_t{2} << 30;
inline constexpr std::size_t file_bytes = std::size_t{8} << 30;
inline constexpr std::size_t sheet_bytes = std::size_t{1} << 30;  // of a workbook, unpacked
inline constexpr std::size_t categories = 1000;                   // of a text column
inline constexpr std::size_t net_calls = 50'000;                  // in one model file
inline constexpr std::size_t nesting = 200;  // of brackets in an expression, and of nets that call nets

}  // namespace weft::limits
