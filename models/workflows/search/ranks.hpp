#pragma once

#include <optional>
#include <string>

namespace weft {

/// The processes that share a study or a search, and the messages between them. One thread at a time may use it.
class Ranks {
 public:
  virtual ~Ranks() = default;
  [[nodiscard]] virtual std::size_t own() const = 0;
  [[nodiscard]] virtual std::size_t count() const = 0;

  struct Message {
    std::size_t rank;  // at the other end
    std::string text;
  };
  virtual void send(const Message& message) = 0;
  /// Does not wait.
  virtual std::optional<Message> receive() = 0;
};

}  // namespace weft
