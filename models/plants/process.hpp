#pragma once

// Private to plants/.

#include <optional>
#include <string>

#include <sys/types.h>

namespace weft {

/// A shell command that is spoken to in lines. It and whatever it starts end with this object, or at `quick_exit`.
class Process {
 public:
  /// `setting` is added to its environment, as NAME=VALUE.
  Process(const std::string& command, std::string setting);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(std::string_view line) const;
  void close_input();

  /// For `poll`.
  [[nodiscard]] int output() const { return output_; }
  /// Takes what it has printed, waiting this long for it at most. Returns false once its output has closed.
  bool receive(double seconds);
  /// The next whole line that is not blank.
  std::optional<std::string> take_line();
  /// How it has ended, as in "exit status 3"; empty if it still runs after this long.
  std::optional<std::string> wait(double seconds) const;  // NOLINT(modernize-use-nodiscard): waiting is the point

 private:
  pid_t id_ = 0;
  int input_ = -1;
  int its_input_ = -1;  // held open, so that writing to a process that has died raises no signal
  int output_ = -1;
  std::string received_;
};

}  // namespace weft
