#pragma once

#include <cstddef>
#include <functional>

namespace weft {

/// `requested`, but at most one for each core that this process may use. 0 asks for all of them.
std::size_t usable_threads(std::size_t requested);

/// Calls `work` for 0 up to `count`, in any order. If calls throw, the exception of the lowest is passed on. Each
/// call is within the caller's `CancelScope`, and none begins once that has been asked to stop.
void parallel_for(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work);

/// Calls `work` once on each of up to `threads` threads, all at the same time, and tells it how many there are.
void run_as_team(std::size_t threads, const std::function<void(std::size_t index, std::size_t size)>& work);
/// Within `run_as_team`: waits until all its threads have got here.
void wait_for_team();

}  // namespace weft
