#include "weft/models/io/process.hpp"

#include <array>
#include <csignal>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/error.hpp"

namespace weft {
namespace {

// A program that is killed cannot tidy up, so each process has a keeper: a shell that is told its group, waits for its
// own input to close, and then ends the members of that group. Those that have left it are known by a mark in their
// environment.
constexpr const char* keeper_script = R"sh(
trap '' HUP INT QUIT TERM
exec 2>&-
read -r group mark || exit
read -r _
alive() {
  { grep -l ") [^Z] [0-9]* $group " /proc/[0-9]*/stat; grep -lzxF "$mark" /proc/[0-9]*/environ; } | cut -d/ -f3 | sort -u
}
left=$(alive)
kill -TERM $left
for pause in 0.01 0.04 0.15 0.3 0.5 0.5 0.5 0.5 0.5; do
  [ "$left" ] || exit
  sleep $pause
  left=$(alive)
done
kill -KILL -$group $left
)sh";

struct Keepers {
  static Keepers& running() {
    static Keepers keepers;
    return keepers;
  }

  Keepers() {
    std::ignore = std::at_quick_exit([] {
      // Never unlocked, so that no thread takes the end of a process for a fault, or starts another.
      running().mutex.lock();
      for (const auto& [keeper, lifeline] : running().lifelines) close(lifeline);
      for (const auto& [keeper, lifeline] : running().lifelines) waitpid(keeper, nullptr, 0);
    });
  }

  std::mutex mutex;
  std::map<pid_t, int> lifelines;  // the input of each keeper
};

[[noreturn]] void fail(const char* verb, int code) {
  throw Failure(fmt::format("cannot {} the simulator: {}", verb, std::generic_category().message(code)));
}

std::array<int, 2> open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("start", errno);
  return ends;
}

/// It leads a group of its own, so that Ctrl-C does not look like its crash.
pid_t spawn(std::string command, std::vector<std::string> settings, int input, int output) {
  posix_spawn_file_actions_t files{};
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  for (std::string& setting : settings) environment.push_back(setting.data());  // the shell takes the last of a name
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

std::string Process::Ending::text() const { return fmt::format("{} {}", is_signal ? "signal" : "exit status", code); }

Process::Process(const std::string& command, const std::string& setting) {
  const std::array to = open_pipe();
  const std::array from = open_pipe();
  const std::array to_keeper = open_pipe();
  its_input_ = to[0];
  input_ = to[1];
  output_ = from[0];
  fcntl(input_, F_SETFL, O_NONBLOCK);
  const std::string mark = fmt::format("WEFT_PROCESS_{}_{}=1", getpid(), std::random_device()());

  const std::lock_guard lock(Keepers::running().mutex);
  // The keeper prints nothing. It holds the pipe open, so that no SIGPIPE takes the process's time to tidy up.
  keeper_ = spawn(keeper_script, {}, to_keeper[0], output_);
  id_ = spawn(command, {setting, mark}, its_input_, from[1]);
  const std::string charge = fmt::format("{} {}\n", id_, mark);
  if (write(to_keeper[1], charge.data(), charge.size()) < 0) fail("start", errno);
  Keepers::running().lifelines[keeper_] = to_keeper[1];
  close(to_keeper[0]);
  close(from[1]);
}

Process::~Process() {
  Keepers& keepers = Keepers::running();
  std::unique_lock lock(keepers.mutex);
  close(std::exchange(keepers.lifelines[keeper_], -1));
  lock.unlock();
  waitpid(keeper_, nullptr, 0);
  lock.lock();
  keepers.lifelines.erase(keeper_);
  kill(-id_, SIGKILL);  // in case the keeper itself was killed
  waitpid(id_, nullptr, 0);
  close_input();
  close(its_input_);
  close(output_);
}

void Process::send(std::string_view line) const {
  if (write(input_, line.data(), line.size()) != std::ssize(line)) {
    throw Failure("the simulator does not read its input");
  }
}

bool Process::has_unread_input() const {
  int bytes = 0;
  return ioctl(its_input_, FIONREAD, &bytes) == 0 && bytes > 0;
}

void Process::close_input() {
  if (input_ >= 0) close(std::exchange(input_, -1));
}

bool Process::receive(double seconds) {
  throw_if_cancelled();
  // A child that it has left behind may hold its output open.
  const bool has_ended = wait(0).has_value();
  pollfd request{.fd = output_, .events = POLLIN};
  const bool is_ready = poll(&request, 1, has_ended ? 0 : static_cast<int>(1000 * seconds)) > 0;
  if (!is_ready && !has_ended) return true;
  std::array<char, 16'384> bytes;  // NOLINT(*-member-init): read fills it
  const ssize_t count = is_ready ? read(output_, bytes.data(), bytes.size()) : 0;
  if (count < 0) fail("hear", errno);
  const std::lock_guard lock(Keepers::running().mutex);  // what it says while being ended is never heard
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
std::optional<Process::Ending> Process::wait(double seconds) const {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (siginfo_t info{}; waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) == 0;) {
    if (info.si_pid != 0) return Ending{info.si_code != CLD_EXITED, info.si_status};
    if (std::chrono::steady_clock::now() >= end) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return std::nullopt;
}

}  // namespace weft
