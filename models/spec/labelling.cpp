#include "weft/models/spec/labelling.hpp"

#include <set>

#include <fmt/core.h>

#include "weft/models/spec/schema.hpp"

namespace weft {
namespace {

template <class Field>
void label(const std::string& key, Field& field) {
  if constexpr (std::same_as<Field, ExpressionSpec>) {
    if (!field.place.source && !field.number) field = given_for(key, field.text);
    field.key = key;
  } else if constexpr (Section<Field>) {
    visit_fields(field, [](const std::string& own_key, auto& own) { label(own_key, own); });
  } else if constexpr (requires { field.has_value(); }) {
    if (field) label(key, *field);
  } else if constexpr (requires { field.index(); }) {
    std::visit([&](auto& alternative) { label(key, alternative); }, field);
  } else if constexpr (requires { field[0].value; }) {
    std::set<std::string> seen;
    for (auto& entry : field) {
      if (!seen.insert(entry.name.text).second) throw Error(fmt::format("'{}' has '{}' twice", key, entry.name.text));
      label(entry.name.text, entry.value);
    }
  } else if constexpr (requires { field[0]; }) {
    for (auto& item : field) label(key, item);
  }
}

}  // namespace

void label_expressions(ModelSpec& spec) { label("", spec); }

}  // namespace weft
