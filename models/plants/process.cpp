#include "weft/models/plants/process.hpp"

#include <array>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "weft/graph/error.hpp"

namespace weft {
namespace {

/// Each process leads a group of its own, so that Ctrl-C does not look like its crash. So it must be ended from here.
struct Groups {
  static Groups& running() {
    static Groups groups;
    return groups;
  }

  Groups() {
    std::ignore = std::at_quick_exit([] {
      const std::lock_guard lock(running().mutex);
      for (const pid_t leader : running().leaders) kill(-leader, SIGTERM);
    });
  }

  std::mutex mutex;
  std::set<pid_t> leaders;
};

[[noreturn]] void fail(const char* verb, int code) {
  throw Failure(fmt::format("cannot {} the simulator: {}", verb, std::generic_category().message(code)));
}

std::array<int, 2> open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("start", errno);
  return ends;
}

pid_t spawn(std::string command, std::string setting, int input, int output) {
  posix_spawn_file_actions_t files{};
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::vector environment{setting.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  environment.push_back(nullptr);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{shell.data(), flag.data(), command.data(), nullptr};

  pid_t id = 0;
  const int error = posix_spawn(&id, shell.c_str(), &files, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) fail("start", error);
  return id;
}

}  // namespace

Process::Process(const std::string& command, std::string setting) {
  const std::array to = open_pipe();
  const std::array from = open_pipe();
  its_input_ = to[0];
  input_ = to[1];
  output_ = from[0];
  fcntl(input_, F_SETFL, O_NONBLOCK);

  const std::lock_guard lock(Groups::running().mutex);
  id_ = spawn(command, std::move(setting), its_input_, from[1]);
  Groups::running().leaders.insert(id_);
  close(from[1]);
}

Process::~Process() {
  constexpr double time_to_tidy_up = 1;
  close_input();
  wait(time_to_tidy_up);
  const std::lock_guard lock(Groups::running().mutex);
  Groups::running().leaders.erase(id_);
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
  close(its_input_);
  close(output_);
}

void Process::send(std::string_view line) const {
  if (write(input_, line.data(), line.size()) != std::ssize(line)) {
    throw Failure("the simulator does not read its input");
  }
}

void Process::close_input() {
  if (input_ >= 0) close(std::exchange(input_, -1));
}

bool Process::receive(double seconds) {
  pollfd request{.fd = output_, .events = POLLIN};
  if (poll(&request, 1, static_cast<int>(1000 * seconds)) <= 0) return true;
  std::array<char, 16'384> bytes;  // NOLINT(*-member-init): read fills it
  const ssize_t count = read(output_, bytes.data(), bytes.size());
  if (count < 0) fail("hear", errno);
  received_.append(bytes.data(), static_cast<std::size_t>(count));
  // What is still unfinished at the end, or far too long, is a line too.
  constexpr std::size_t longest_line = 1 << 24;
  if (count == 0 || received_.size() > longest_line) received_ += '\n';
  return count > 0;
}

std::optional<std::string> Process::take_line() {
  received_.erase(0, received_.find_first_not_of(" \t\r\n"));
  const std::size_t end = received_.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = received_.substr(0, received_.find_last_not_of(" \t\r", end - 1) + 1);
  received_.erase(0, end);
  return line;
}

// It is left unreaped, so that its number cannot pass to another process while it may still be signalled.
std::optional<std::string> Process::wait(double seconds) const {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (siginfo_t info{}; waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) == 0;) {
    if (info.si_pid != 0) {
      return fmt::format("{} {}", info.si_code == CLD_EXITED ? "exit status" : "signal", info.si_status);
    }
    if (std::chrono::steady_clock::now() >= end) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return std::nullopt;
}

}  // namespace weft
