#include "weft/models/spec/setting.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/models/io/files.hpp"

namespace weft {
namespace {

using Type = Setting::Type;

/// Where the characters of a string begin: after one quote, or after three and perhaps a line end.
void skip_quotes(Setting& setting, const toml::source_region& region) {
  const auto lines = static_cast<std::size_t>(std::ranges::count(setting.string, '\n'));
  if (region.end.line > region.begin.line + lines) {
    setting.place = {setting.place.source, setting.place.line + 1, 1};
  } else {
    const bool triple = lines > 0 || region.end.column - region.begin.column == setting.string.size() + 6;
    setting.place.column += triple ? 3 : 1;
  }
}

Setting convert(const toml::node& node, Setting setting, std::size_t depth) {
  const auto at = [source = setting.key_place.source](const toml::source_region& region) {
    return Place{source, region.begin.line, region.begin.column};
  };
  setting.place = at(node.source());
  if (depth > limits::nesting) throw Error("this is nested too deeply", setting.place);
  if (const auto* table = node.as_table()) {
    for (const auto& [key, child] : *table) {
      setting.children.push_back(
          convert(child, {.key = std::string(key.str()), .key_place = at(key.source())}, depth + 1));
    }
    std::ranges::sort(setting.children, {},
                      [](const Setting& s) { return std::pair(s.key_place.line, s.key_place.column); });
  } else if (const auto* list = node.as_array()) {
    setting.type = Type::list;
    for (const toml::node& item : *list) {
      setting.children.push_back(convert(item, {.key = setting.key, .key_place = setting.key_place}, depth + 1));
    }
  } else if (const auto* text = node.as_string()) {
    setting.type = Type::text;
    setting.string = text->get();
    skip_quotes(setting, node.source());
  } else if (node.is_boolean()) {
    setting.type = Type::flag;
    setting.scalar = node.value_or(false) ? 1 : 0;
  } else if (const auto number = node.value<double>()) {
    setting.type = Type::number;
    setting.scalar = *number;
  } else {
    throw Error(fmt::format("'{}' cannot be a date, or a whole number this large", setting.key), setting.place);
  }
  return setting;
}

void require(const Setting& setting, Type type, const char* what) {
  if (setting.type != type) throw Error(fmt::format("'{}' must be {}", setting.key, what), setting.place);
}

void overlay_items(Setting& list, const Setting& change) {
  bool any = false;
  std::size_t number = 0;
  for (Setting& item : list.children) {
    const Setting* name = item.find("name");
    if (matches(change.key, std::to_string(++number)) || (name != nullptr && matches(change.key, name->text()))) {
      item.overlay(change);
      any = true;
    }
  }
  if (!any) throw Error(fmt::format("'{}' selects no {}", change.key, list.key), change.key_place);
}

}  // namespace

Setting Setting::read(const std::filesystem::path& path) { return parse(read_text(path)); }

Setting Setting::parse(Source text) {
  const auto source = std::make_shared<const Source>(std::move(text));
  try {
    Setting root = convert(toml::parse(source->text),
                           {.key = std::filesystem::path(source->name).filename(), .key_place = {source}}, 0);
    root.place = {source};
    return root;
  } catch (const toml::parse_error& error) {
    const std::string cause(error.description());
    throw Error(cause, {source, error.source().begin.line, error.source().begin.column},
                cause.find("value") == std::string::npos || cause.find("redefine") != std::string::npos
                    ? ""
                    : "an expression, like any text, needs quotes");
  }
}

bool Setting::flag() const {
  require(*this, Type::flag, "true or false");
  return scalar != 0;
}

double Setting::number() const {
  require(*this, Type::number, "a number");
  return scalar;
}

const std::string& Setting::text() const {
  require(*this, Type::text, "text in quotes");
  return string;
}

const std::vector<Setting>& Setting::entries() const {
  require(*this, Type::table, "a table");
  return children;
}

std::size_t Setting::one_of(const std::vector<std::string>& options) const {
  const auto found = std::ranges::find(options, text());
  if (found != options.end()) return static_cast<std::size_t>(found - options.begin());
  throw Error(fmt::format("'{}' cannot be \"{}\"", key, text()), place, suggest(text(), options));
}

std::vector<Setting> Setting::items() const { return type == Type::list ? children : std::vector{*this}; }

std::vector<Setting> Setting::entries(const std::string& name) const {
  const Setting* table = find(name);
  return table == nullptr ? std::vector<Setting>() : table->entries();
}

const Setting* Setting::find(const std::string& name) const {
  const auto found = std::ranges::find(entries(), name, &Setting::key);
  return found == children.end() ? nullptr : &*found;
}

const Setting& Setting::at(const std::string& name) const {
  const Setting* found = find(name);
  if (found == nullptr) throw Error(fmt::format("'{}' needs the key '{}'", key, name), place);
  return *found;
}

void Setting::allow(const std::vector<std::string>& keys) const {
  for (const Setting& entry : entries()) {
    if (std::ranges::count(keys, entry.key) != 0) continue;
    throw Error(fmt::format("unknown key '{}'", entry.key), entry.key_place, suggest(entry.key, keys));
  }
}

void Setting::overlay(const Setting& changes) {
  const bool holds_tables = type == Type::list && !children.empty() && children[0].type == Type::table;
  if (changes.type != Type::table || (type != Type::table && !holds_tables)) {
    *this = changes;
    return;
  }
  for (const Setting& change : changes.children) {
    if (holds_tables) {
      overlay_items(*this, change);
    } else if (const auto own = std::ranges::find(children, change.key, &Setting::key); own != children.end()) {
      if (change.type == Type::table && change.children.empty()) {
        children.erase(own);
      } else {
        own->overlay(change);
      }
    } else {
      children.push_back(change);
    }
  }
}

}  // namespace weft
