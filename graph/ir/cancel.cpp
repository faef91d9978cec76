#include "weft/graph/ir/cancel.hpp"

#include <utility>

namespace weft {
namespace {

thread_local std::stop_token current_token;

}  // namespace

CancelScope::CancelScope(std::stop_token token) : outer_(std::exchange(current_token, std::move(token))) {}
CancelScope::~CancelScope() { current_token = std::move(outer_); }

const std::stop_token& CancelScope::token() { return current_token; }

void throw_if_cancelled() {
  if (current_token.stop_requested()) throw Cancelled();
}

}  // namespace weft
