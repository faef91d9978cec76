#include "weft/models/report/text.hpp"

#include <cmath>

#include <fmt/core.h>

namespace weft::reporting {
namespace {

constexpr double letter_width = 6.4;

/// Where each character of UTF-8 text begins.
std::vector<std::size_t> letters_of(std::string_view text) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((text[at] & 0xC0) != 0x80) starts.push_back(at);
  }
  return starts;
}

}  // namespace

std::string grouped(std::size_t count) {
  return count < 1000 ? fmt::format("{}", count) : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string only_first(std::size_t shown, std::size_t total, std::string_view noun) {
  return total > shown ? fmt::format(" The first {} of {} are shown.", grouped(shown), counted(total, noun)) : "";
}

double width_of(std::string_view text) { return letter_width * static_cast<double>(letters_of(text).size()); }

std::string shortened(const std::string& text, double width) {
  const std::vector<std::size_t> starts = letters_of(text);
  const auto room = static_cast<std::size_t>(std::fmax(width / letter_width, 3));
  if (starts.size() <= room) return text;
  return text.substr(0, starts[room / 2]) + "…" + text.substr(starts[starts.size() - (room - 1) / 2]);
}

}  // namespace weft::reporting
