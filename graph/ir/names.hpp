#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Whether `name` fits `pattern`, in which `*` stands for any text.
bool matches(std::string_view pattern, std::string_view name);

/// Whether `pattern` fits a weight's dotted name, or a scope that holds it: "net" selects "net.h.dense.bias".
bool selects(std::string_view pattern, std::string_view weight);

/// The runs of letters in a name, with those of ASCII in lower case.
std::vector<std::string> words_in(std::string_view name);

/// The first few of `items` between commas, and how many more there are.
std::string listed(const std::vector<std::string>& items, std::size_t most = 10);

/// The same with each in quotes.
std::string listed_names(std::vector<std::string> names);

/// "column 'a' is", or "columns 'a', 'b' are": one sentence for what holds of several.
std::string columns_that(const std::vector<std::string>& names, std::string_view singular, std::string_view plural);

/// "did you mean 'X'?" with the known name nearest to `name` or, if none is near, what there is to choose from.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

}  // namespace weft
