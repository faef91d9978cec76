#pragma once

// Private to data/. When two texts are the same label.

#include <map>
#include <string>
#include <string_view>

namespace weft {

/// With each run of spaces, of whatever kind, as one plain space, and none at either end.
std::string with_plain_spaces(std::string_view text);

/// From how often a column has each spelling: those that are another's but for careless letter case, each with the
/// commonest. Where case may carry the meaning, as in a and A or mS and MS, they stay apart.
std::map<std::string, std::string> unify_case(const std::map<std::string, std::size_t>& counts);

}  // namespace weft
