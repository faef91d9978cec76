#include "weft/graph/ir/error.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>

namespace weft {
namespace {

std::string line_of(const Place& place) {
  std::istringstream text(place.source->text);
  std::string line;
  for (std::size_t number = 0; number < place.line; ++number) {
    if (!std::getline(text, line)) return {};
  }
  std::erase(line, '\r');
  std::ranges::replace(line, '\t', ' ');  // keeps the caret under its column
  return line;
}

std::string describe(const std::string& message, const Place& place, const std::string& hint) {
  std::string text;
  std::string line;
  if (place.source) {
    text = place.source->name;
    if (place.line != 0) text += fmt::format(":{}", place.line);
    if (place.column != 0) text += fmt::format(":{}", place.column);
    text += ": ";
    line = line_of(place);
  }
  text += "error: " + message;
  if (line.empty()) return hint.empty() ? text : fmt::format("{}; {}", text, hint);
  return fmt::format("{}\n{:>5} | {}\n      | {:>{}}{}", text, place.line, line, '^', place.column,
                     hint.empty() ? "" : " " + hint);
}

}  // namespace

Place place_of(const std::shared_ptr<const Source>& source, std::size_t offset) {
  const std::string_view before = std::string_view(source->text).substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto begins_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return {source, static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1,
          static_cast<std::size_t>(std::ranges::count_if(line, begins_character)) + 1};
}

Error::Error(const std::string& message, const Place& place, const std::string& hint)
    : std::runtime_error(describe(message, place, hint)),
      parts_(std::make_shared<const Parts>(Parts{message, place, hint})) {}

Error missing_feature(const std::string& what, const std::string& feature) {
  return Error(fmt::format("{} needs the feature '{}', which this Weft was built without", what, feature), {},
               fmt::format("build it again with -D{}=enabled", feature));
}

Error Error::at(const Place& place) const {
  return parts_->place.source ? *this : Error(parts_->message, place, parts_->hint);
}

}  // namespace weft
