#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

namespace weft {

/// A file that the user wrote. `text` is empty when only its name is known.
struct Source {
  std::string name;
  std::string text;
};

/// A position in a source, counted from 1. Zero means unknown.
struct Place {
  std::shared_ptr<const Source> source;
  std::size_t line = 0;
  std::size_t column = 0;
};

/// The place of the byte at `offset` in the text of `source`.
Place place_of(const std::shared_ptr<const Source>& source, std::size_t offset);

/// The caller's input is wrong. `what()` gives the place, the cause, the line with a caret, and the remedy.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, const Place& place = {}, const std::string& hint = {});

  /// The cause alone.
  [[nodiscard]] const std::string& message() const { return parts_->message; }
  /// The same error at `place`, unless it already has one.
  [[nodiscard]] Error at(const Place& place) const;

 private:
  struct Parts {
    std::string message;
    Place place;
    std::string hint;
  };
  std::shared_ptr<const Parts> parts_;  // shared, so that copying the exception cannot throw
};

/// An error in one of several settings. Whoever knows where the setting of that name was written adds the place.
class SettingError : public Error {
 public:
  SettingError(const std::string& setting, const std::string& message)
      : Error(message), setting_(std::make_shared<const std::string>(setting)) {}

  [[nodiscard]] const std::string& setting() const { return *setting_; }

 private:
  std::shared_ptr<const std::string> setting_;
};

/// For `what`, which needs a Meson feature that this build lacks.
Error missing_feature(const std::string& what, const std::string& feature);

/// The input was valid but the work failed: training diverged, a plant broke, a disk filled up.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message) : std::runtime_error("error: " + message) {}
};

/// Weft itself is wrong, whatever the input was.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(const std::string& message) : std::logic_error(message) {}
};

}  // namespace weft
