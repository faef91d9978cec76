#pragma once

#include <functional>
#include <string>

namespace weft::cli {

/// From here on SIGINT, SIGTERM and SIGHUP end the simulators and then the process, whatever its threads are doing.
void watch_for_signals();

/// While it lives, such a signal first has `last_act` called, on another thread. That gives the message to end with.
class OnSignal {
 public:
  explicit OnSignal(std::function<std::string()> last_act);
  OnSignal(const OnSignal&) = delete;
  OnSignal& operator=(const OnSignal&) = delete;
  /// Does not return once a signal has come.
  ~OnSignal();
};

}  // namespace weft::cli
