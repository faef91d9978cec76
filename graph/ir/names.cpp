#include "weft/graph/ir/names.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

namespace weft {
namespace {

/// Levenshtein's distance, a row at a time.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool matches(std::string_view pattern, std::string_view name) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  // Taking each middle piece at its first occurrence leaves the most room for the rest.
  while ((star = pattern.find('*')) != std::string_view::npos) {
    const std::size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return name.ends_with(pattern);
}

bool selects(std::string_view pattern, std::string_view weight) {
  return matches(pattern, weight) || matches(std::string(pattern) + ".*", weight);
}

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return {};
  const auto distance = [&](const std::string& other) { return edit_distance(name, other); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (2 * distance(nearest) <= std::max(name.size(), nearest.size()) + 1)
    return fmt::format("did you mean '{}'?", nearest);
  constexpr std::size_t most_listed = 32;
  std::vector<std::string> different;
  for (std::size_t n = 0; n < known.size() && different.size() <= most_listed; ++n) {
    if (std::ranges::count(different, known[n]) == 0) different.push_back(known[n]);
  }
  if (different.size() <= most_listed) return fmt::format("choose from {}", fmt::join(different, ", "));
  return fmt::format("the nearest known name is '{}'", nearest);
}

std::vector<std::string> words_in(std::string_view name) {
  const std::locale& ascii = std::locale::classic();
  std::vector<std::string> words;
  boost::split(words, boost::to_lower_copy(std::string(name), ascii),
               [&](char c) { return static_cast<unsigned char>(c) < 0x80 && !std::isalpha(c, ascii); });
  std::erase(words, "");
  return words;
}

std::string listed(const std::vector<std::string>& items, std::size_t most) {
  const std::string more = items.size() > most ? fmt::format(" and {} more", items.size() - most) : "";
  return fmt::format("{}{}", fmt::join(std::span(items).first(std::min(items.size(), most)), ", "), more);
}

std::string listed_names(std::vector<std::string> names) {
  for (std::string& name : names) name = fmt::format("'{}'", name);
  return listed(names);
}

std::string columns_that(const std::vector<std::string>& names, std::string_view singular, std::string_view plural) {
  const bool is_one = names.size() == 1;
  return fmt::format("{} {} {}", is_one ? "column" : "columns", listed_names(names), is_one ? singular : plural);
}

}  // namespace weft
