#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weft/graph/ir/error.hpp"

namespace weft {

/// A value of a TOML file, with its key and its place. Asking for a type that it lacks is an error at that place.
struct Setting {
  enum class Type : std::uint8_t { flag, number, text, list, table };

  static Setting read(const std::filesystem::path& path);
  static Setting parse(Source text);

  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] const std::string& text() const;
  /// The position of the text among `options`.
  [[nodiscard]] std::size_t one_of(const std::vector<std::string>& options) const;
  /// A list's items. Any other value is a list of itself.
  [[nodiscard]] std::vector<Setting> items() const;

  /// A table's entries, in the order of the file.
  [[nodiscard]] const std::vector<Setting>& entries() const;
  /// The entries of the table under `name`; none if it is absent.
  [[nodiscard]] std::vector<Setting> entries(const std::string& name) const;
  [[nodiscard]] const Setting* find(const std::string& name) const;
  [[nodiscard]] const Setting& at(const std::string& name) const;
  /// Refuses any other key.
  void allow(const std::vector<std::string>& keys) const;

  /// Lays `changes` over this. Tables merge. A table laid over a list of tables has patterns for keys, which select
  /// items by their `name` or their number from 1. An empty table removes its key. Anything else is replaced.
  void overlay(const Setting& changes);

  Type type = Type::table;
  std::string key;
  Place key_place;
  Place place;  // for text, of its first character
  double scalar = 0;
  std::string string;
  std::vector<Setting> children;
};

}  // namespace weft
