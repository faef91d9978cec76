#pragma once

#include <chrono>
#include <cstdio>
#include <exception>
#include <string>
#include <tuple>
#include <vector>

namespace benchmark {

using Arguments = std::vector<std::string>;

template <class Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The body of `main`: runs `program`, and turns an exception into a message and an exit status.
inline int run_main(void (*program)(const Arguments&), int argc, char** argv) {
  try {
    program({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::ignore = std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace benchmark
