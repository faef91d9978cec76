// From a `ModelSpec` to a model file. toml++ would sort the keys, whose order matters here.

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "weft/models/spec/expression.hpp"
#include "weft/models/spec/schema.hpp"

namespace weft {
namespace {

class TomlWriter {
 public:
  TomlWriter(const ModelSpec& spec, std::filesystem::path path) : spec_(spec), path_(std::move(path)) {}

  [[nodiscard]] std::string text() const {
    std::string text = comment_on("");
    ModelSpec spec = spec_;
    visit_fields(spec, [&](const std::string& key, const auto& field) { text += top_level(key, field); });
    return text;
  }

 private:
  using Lines = std::vector<std::string>;

  template <class Field>
  [[nodiscard]] std::string top_level(const std::string& key, const std::optional<Field>& field) const {
    return field ? fmt::format("{} = {}\n", key, value(*field)) : "";
  }
  [[nodiscard]] std::string top_level(const std::string& key, const DataSpec& data) const { return table(key, data); }

  template <class Value>
  [[nodiscard]] std::string top_level(const std::string& key, const Entries<Value>& entries) const {
    if constexpr (Section<Value> || std::same_as<Value, NetSpec>) {
      std::string text;
      for (const auto& [name, own] : entries)
        text += table(key + "." + as_key(name.text), own, key == "net" ? comment_on(name.text) : "");
      return text;
    } else {
      return entries.empty() ? "" : table(key, entries);
    }
  }

  [[nodiscard]] std::string top_level(const std::string& key, const std::vector<StageSpec>& stages) const {
    std::string text;
    for (const StageSpec& stage : stages)
      text += table("[" + key + "]", stage, comment_on("stage " + stage.name.value_or("").text));
    return text;
  }

  template <class Content>
  [[nodiscard]] std::string table(const std::string& name, const Content& content,
                                  const std::string& comment = {}) const {
    return fmt::format("\n{}[{}]\n{}\n", comment, name, fmt::join(lines(content), "\n"));
  }

  [[nodiscard]] std::string comment_on(const std::string& name) const {
    const auto found = spec_.comments.find(name);
    return found == spec_.comments.end() ? "" : "# " + boost::replace_all_copy(found->second, "\n", "\n# ") + "\n";
  }

  template <Section Spec>
  [[nodiscard]] Lines lines(Spec spec) const {
    Lines result;
    visit_fields(spec, [&](const std::string& key, const auto& field) {
      if constexpr (requires { field.empty(); }) {
        if (!field.empty()) result.push_back(key + " = " + value(field));
      } else if constexpr (requires { field.has_value(); }) {
        if (field) result.push_back(key + " = " + value(*field));
      } else {
        result.push_back(key + " = " + value(field));
      }
    });
    return result;
  }

  template <class Value>
  [[nodiscard]] Lines lines(const Entries<Value>& entries) const {
    Lines result;
    for (const auto& [name, own] : entries) result.push_back(as_key(name.text) + " = " + value(own));
    return result;
  }

  [[nodiscard]] Lines lines(const NetSpec& net) const {
    return std::visit([this](const auto& content) { return this->lines(content); }, net);
  }

  template <class Field>
  [[nodiscard]] std::string value(const Field& field) const {
    if constexpr (std::is_arithmetic_v<Field>) {
      return fmt::format("{}", field);
    } else if constexpr (Choice<Field>) {
      return quoted(word_for(field));
    } else if constexpr (std::same_as<Field, ExpressionSpec>) {
      return field.number ? field.text : quoted(field.text);
    } else if constexpr (std::same_as<Field, Path>) {
      return quoted(path_.empty() ? field.text : proximate(path_of(field), absolute(path_).parent_path()).string());
    } else if constexpr (std::derived_from<Field, Text>) {
      return quoted(field.text);
    } else if constexpr (requires { field.index(); }) {
      return std::visit([&](const auto& alternative) { return value(alternative); }, field);
    } else if constexpr (Section<Field> || requires { field[0].name; }) {
      return fmt::format("{{ {} }}", fmt::join(lines(field), ", "));
    } else {
      Lines items;
      for (const auto& item : field) items.push_back(value(item));
      return fmt::format("[{}]", fmt::join(items, ", "));
    }
  }

  static std::string as_key(const std::string& name) {
    const bool is_ascii = std::ranges::all_of(name, [](char c) { return c > 0; });
    return is_ascii && is_name(name) ? name : quoted(name);
  }

  /// JSON's strings are TOML too, but for the character DEL.
  static std::string quoted(const std::string& text) {
    return boost::replace_all_copy(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                                   "\x7f", "\\u007f");
  }

  const ModelSpec& spec_;
  std::filesystem::path path_;
};

}  // namespace

std::string to_toml(const ModelSpec& spec, const std::filesystem::path& path) { return TomlWriter(spec, path).text(); }

}  // namespace weft
