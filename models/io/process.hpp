#pragma once

// Private to plants/.

#include <optional>
#include <string>

#include <sys/types.h>

namespace weft {

/// A shell command that is spoken to in lines. It and whatever it starts end with this object or with this program,
/// however that dies: they get SIGTERM, and SIGKILL three seconds later. `quick_exit` waits for that.
class Process {
 public:
  struct Ending {
    /// As in "exit status 3".
    [[nodiscard]] std::string text() const;

    bool is_signal = false;
    int code = 0;
  };

  /// `setting` is added to its environment, as NAME=VALUE.
  Process(const std::string& command, const std::string& setting);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(std::string_view line) const;
  [[nodiscard]] bool has_unread_input() const;
  void close_input();

  /// Takes what it has printed, waiting this long for it at most. Returns false once it can print no more.
  bool receive(double seconds);
  /// The next whole line that is not blank.
  std::optional<std::string> take_line();
  /// Empty if it still runs after this long.
  std::optional<Ending> wait(double seconds) const;  // NOLINT(modernize-use-nodiscard): waiting is the point

 private:
  pid_t id_ = 0;
  pid_t keeper_ = 0;
  int input_ = -1;
  int its_input_ = -1;  // held open, so that writing to a process that has died raises no signal
  int output_ = -1;
  std::string received_;
};

}  // namespace weft
