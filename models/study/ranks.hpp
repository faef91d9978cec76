#pragma once

#include <memory>
#include <optional>
#include <string>

namespace weft {

/// The processes that share a study or a search, and the post between them. One thread at a time may use it.
class Ranks {
 public:
  /// Those that `mpirun` or `srun` has started with the same `command` as this one; null if it runs alone.
  /// Without `shares_work`, they are only looked for where that can do no harm to a script that runs many commands.
  /// Only the first `most` take part. For the others, `own` is no less than `count`.
  static std::unique_ptr<Ranks> of_launcher(const std::string& command, bool shares_work, std::size_t most);

  virtual ~Ranks() = default;
  [[nodiscard]] virtual std::size_t own() const = 0;
  [[nodiscard]] virtual std::size_t count() const = 0;

  struct Letter {
    std::size_t rank;  // at the other end
    std::string text;
  };
  virtual void send(const Letter& letter) = 0;
  /// Does not wait.
  virtual std::optional<Letter> receive() = 0;
};

}  // namespace weft
