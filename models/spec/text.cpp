#include "weft/models/spec/text.hpp"

#include <fmt/core.h>

namespace weft {

std::vector<Text> as_texts(const std::vector<std::string>& strings) { return {strings.begin(), strings.end()}; }

std::filesystem::path path_of(const Text& name) {
  return std::filesystem::path(name.place.source ? name.place.source->name : "").parent_path() / name.text;
}

std::string ExpressionSpec::text_of(double own) { return fmt::format("{}", own); }

ExpressionSpec given_for(const std::string& key, const std::string& text) {
  ExpressionSpec expression(text, {std::make_shared<const Source>(Source{key, text}), 1, 1});
  expression.key = key;
  return expression;
}

}  // namespace weft
