// From a model file to a `ModelSpec`. The type of each field says how it is read.

#include <fmt/core.h>

#include "weft/models/spec/schema.hpp"

namespace weft {
namespace {

/// Members of one class, since they call each other.
struct TomlReader {
  using Type = Setting::Type;

  static void read(const Setting& setting, bool& flag) { flag = setting.flag(); }
  static void read(const Setting& setting, double& number) { number = setting.number(); }
  static void read(const Setting& setting, Text& text) { text = {setting.text(), setting.place}; }

  static void read(const Setting& setting, Word& word) {
    word = {setting.type == Type::flag     ? fmt::format("{}", setting.flag())
            : setting.type == Type::number ? ExpressionSpec::text_of(setting.number())
                                           : setting.text(),
            setting.place};
  }

  static void read(const Setting& setting, ExpressionSpec& expression) {
    expression = setting.type == Type::text ? ExpressionSpec(setting.text()) : ExpressionSpec(setting.number());
    expression.place = setting.place;
    expression.key = setting.key;
  }

  template <Choice Enum>
  static void read(const Setting& setting, Enum& choice) {
    const Choices<Enum> choices = choices_of(Enum());
    std::vector<std::string> words;
    for (const auto& [word, value] : choices) words.push_back(word);
    choice = choices[setting.one_of(words)].second;
  }

  template <class Item>
  static void read(const Setting& setting, std::optional<Item>& item) {
    read(setting, item.emplace());
  }

  template <class Item>
  static void read(const Setting& setting, std::vector<Item>& items) {
    for (const Setting& item : setting.items()) read(item, items.emplace_back());
  }

  template <class Value>
  static void read(const Setting& setting, Entries<Value>& entries) {
    for (const Setting& entry : setting.entries())
      read(entry, entries.emplace_back(Entry<Value>{{entry.key, entry.key_place}}).value);
  }

  /// The alternative that has the setting's form. If none has, the first explains what is wanted.
  template <class... Alternatives>
  static void read(const Setting& setting, std::variant<Alternatives...>& either) {
    std::ignore = ((has_form(setting, Alternatives()) && (either = Alternatives(), true)) || ...);
    std::visit([&](auto& alternative) { read(setting, alternative); }, either);
  }

  static void read(const Setting& setting, NetSpec& net) {
    setting.find("from") != nullptr ? read(setting, net.emplace<LoadedNetSpec>())
                                    : read(setting, net.emplace<Equations>());
  }

  static void read(const Setting& setting, UniformSpec& start) {
    if (setting.entries().size() == 1 && setting.find("uniform") == nullptr) {
      throw Error("a weight's start is a number, an array or { uniform = a }", setting.key_place,
                  "a pattern with dots needs quotes");
    }
    read<UniformSpec>(setting, start);
  }

  template <Section Spec>
  static void read(const Setting& table, Spec& spec) {
    std::vector<std::string> keys;
    visit_fields(spec, [&](const std::string& key, auto& /*field*/) { keys.push_back(key); });
    table.allow(keys);
    spec.origin.place = table.place;
    for (const Setting& entry : table.entries()) spec.origin.keys[entry.key] = entry.key_place;
    visit_fields(spec, [&]<class Field>(const std::string& key, Field& field) {
      constexpr bool is_required = std::derived_from<Field, Text> || Section<Field>;
      if (is_required || table.find(key) != nullptr) read(table.at(key), field);
    });
  }

  template <class Field>
  static bool has_form(const Setting& setting, const Field& field) {
    if constexpr (std::same_as<Field, bool>) return setting.type == Type::flag;
    if constexpr (std::same_as<Field, double>) return setting.type == Type::number;
    if constexpr (Section<Field> || requires { field[0].name; }) return setting.type == Type::table;
    if constexpr (requires { field[0]; }) return setting.type == Type::list;
    return setting.type == Type::text;
  }
};

}  // namespace

ModelSpec model_spec_of(const Setting& document) {
  ModelSpec spec;
  TomlReader::read(document, spec);
  return spec;
}

ModelSpec parse_model_spec(Source text) { return model_spec_of(Setting::parse(std::move(text))); }
ModelSpec read_model_spec(const std::filesystem::path& path) { return model_spec_of(Setting::read(path)); }

}  // namespace weft
