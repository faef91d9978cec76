#pragma once

// The pieces of a `ModelSpec`. Each knows where the user wrote it, if the user did, so that an error can point there.

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weft/graph/ir/error.hpp"

namespace weft {

/// Runs `action`. An error of its that has no place gets this one.
template <class Action>
decltype(auto) blame(const Place& place, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.at(place);
  }
}

/// A name, or a pattern over names.
struct Text {
  Text(std::string own = {}, Place where = {}) : text(std::move(own)), place(std::move(where)) {}
  Text(const char* own) : text(own) {}

  std::string text;
  Place place;  // of its first character
};

std::vector<Text> as_texts(const std::vector<std::string>& strings);

template <class AnyText>
std::vector<std::string> strings_of(const std::vector<AnyText>& texts) {
  std::vector<std::string> strings;
  for (const Text& own : texts) strings.push_back(own.text);
  return strings;
}

/// A file's name.
struct Path : Text {
  using Text::Text;
};

/// A name that was written in a file is relative to that file.
std::filesystem::path path_of(const Text& name);

/// A setting of `TableFormat`, in the form that it takes: a number or a flag is text too.
struct Word : Text {
  using Text::Text;
};

/// A number, or an expression.
struct ExpressionSpec : Text {
  using Text::Text;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  ExpressionSpec(Number own) : Text(text_of(static_cast<double>(own))), number(static_cast<double>(own)) {}

  /// With every digit.
  static std::string text_of(double own);

  std::optional<double> number;
  /// What it is the value of, for messages.
  std::string key;
};

/// Text that a caller gave for `key`, which is then its own source in messages.
ExpressionSpec given_for(const std::string& key, const std::string& text);

template <class Value>
struct Entry {
  Text name;
  Value value;
};

/// Named values, in the order in which they were written.
template <class Value>
using Entries = std::vector<Entry<Value>>;

template <class Value>
const Value* value_named(const Entries<Value>& entries, const std::string& name) {
  for (const auto& entry : entries) {
    if (entry.name.text == name) return &entry.value;
  }
  return nullptr;
}

template <class Value>
std::vector<std::string> names_in(const Entries<Value>& entries) {
  std::vector<std::string> names;
  for (const auto& entry : entries) names.push_back(entry.name.text);
  return names;
}

/// Where a table and its keys were written.
struct Origin {
  /// Of the table, if it lacks that key.
  [[nodiscard]] Place of(const std::string& key) const { return keys.contains(key) ? keys.at(key) : place; }

  /// Runs `action`. An error of its that has no place gets that of its setting, or else of the table.
  template <class Action>
  decltype(auto) blame(Action action) const {  // NOLINT(modernize-use-nodiscard): some actions give nothing
    try {
      return action();
    } catch (const SettingError& error) {
      throw error.at(of(error.setting()));
    } catch (const Error& error) {
      throw error.at(place);
    }
  }

  Place place;
  std::map<std::string, Place> keys;
};

}  // namespace weft
