#include "signals.hpp"

#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

#include <semaphore.h>
#include <unistd.h>

namespace weft::cli {
namespace {

// Posting to a POSIX semaphore is one of the few things that a signal handler may do.
sem_t signalled;
std::mutex acting;
std::function<std::string()> current_act;

void await_signal() {
  while (sem_wait(&signalled) != 0) {
  }
  // After a hangup, whatever read the messages may be gone too.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const std::lock_guard lock(acting);
  std::string message = "interrupted";
  try {
    if (current_act) message = current_act();
  } catch (const std::exception& error) {
    message = error.what();
  }
  std::ignore = std::fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) != 0 ? "\n" : "", message.c_str());
  std::quick_exit(1);
}

}  // namespace

void watch_for_signals() {
  sem_init(&signalled, 0, 0);
  std::thread(await_signal).detach();
  struct sigaction action{};
  sigaction(SIGHUP, nullptr, &action);
  const bool is_under_nohup = action.sa_handler == SIG_IGN;
  action.sa_handler = [](int) { sem_post(&signalled); };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  if (!is_under_nohup) sigaction(SIGHUP, &action, nullptr);
}

OnSignal::OnSignal(std::function<std::string()> last_act) {
  const std::lock_guard lock(acting);
  current_act = std::move(last_act);
}

OnSignal::~OnSignal() {
  const std::lock_guard lock(acting);
  current_act = nullptr;
}

}  // namespace weft::cli
