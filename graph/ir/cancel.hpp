#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "weft/graph/ir/error.hpp"

namespace weft {

/// Work that has no result before its end was stopped, by a `CancelScope` or by `on_progress`.
class Cancelled : public Failure {
 public:
  Cancelled() : Failure("the work was cancelled") {}
};

/// While it lives, whatever Weft does for this thread throws `Cancelled` soon after `token` is asked to stop.
class CancelScope {
 public:
  explicit CancelScope(std::stop_token token);
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;
  ~CancelScope();

  /// That of this thread's innermost scope, for the threads that help it.
  static const std::stop_token& token();
  /// Whether that token has been asked to stop, in a form that generated code can read.
  static const std::atomic<bool>& flag();

 private:
  std::stop_token token_;
  std::atomic<bool> is_stopped_ = false;
  std::stop_callback<std::function<void()>> on_stop_;
  const CancelScope* outer_;
};

/// Every loop whose length the user's input decides calls this. It takes about a nanosecond.
void throw_if_cancelled();

}  // namespace weft
