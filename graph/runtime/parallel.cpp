#include "weft/graph/runtime/parallel.hpp"

#include <algorithm>
#include <exception>
#include <vector>

#include <omp.h>

#include "weft/graph/ir/cancel.hpp"

namespace weft {

std::size_t usable_threads(std::size_t requested) {
  if (requested == 0) return static_cast<std::size_t>(std::min(omp_get_max_threads(), omp_get_num_procs()));
  return std::min(requested, static_cast<std::size_t>(omp_get_num_procs()));
}

void parallel_for(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work) {
  const auto team = static_cast<int>(std::min(count, usable_threads(threads)));
  if (team <= 1) {
    for (std::size_t n = 0; n < count; ++n) {
      throw_if_cancelled();
      work(n);
    }
    return;
  }
  std::vector<std::exception_ptr> failures(count);
  const std::stop_token token = CancelScope::token();
#pragma omp parallel num_threads(team) default(none) shared(count, work, failures, token)
  {
    const CancelScope scope(token);
#pragma omp for schedule(dynamic) nowait
    for (std::size_t n = 0; n < count; ++n) {
      try {
        if (!token.stop_requested()) work(n);
      } catch (...) {
        failures[n] = std::current_exception();
      }
    }
  }
  throw_if_cancelled();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void run_as_team(std::size_t threads, const std::function<void(std::size_t, std::size_t)>& work) {
#pragma omp parallel num_threads(static_cast<int>(usable_threads(threads))) default(none) shared(work)
  work(static_cast<std::size_t>(omp_get_thread_num()), static_cast<std::size_t>(omp_get_num_threads()));
}

void wait_for_team() {
#pragma omp barrier
}

}  // namespace weft
