#include "weft/graph/ir/cancel.hpp"

#include <utility>

namespace weft {
namespace {

thread_local const CancelScope* innermost_scope = nullptr;
const std::stop_token unstoppable;
const std::atomic<bool> never_stopped = false;

}  // namespace

CancelScope::CancelScope(std::stop_token token)
    : token_(std::move(token)),
      on_stop_(token_, [this] { is_stopped_ = true; }),
      outer_(std::exchange(innermost_scope, this)) {}
CancelScope::~CancelScope() { innermost_scope = outer_; }

const std::stop_token& CancelScope::token() {
  return innermost_scope == nullptr ? unstoppable : innermost_scope->token_;
}
const std::atomic<bool>& CancelScope::flag() {
  return innermost_scope == nullptr ? never_stopped : innermost_scope->is_stopped_;
}

void throw_if_cancelled() {
  if (CancelScope::token().stop_requested()) throw Cancelled();
}

}  // namespace weft
