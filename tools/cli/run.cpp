#include "run.hpp"

#include <csignal>

#include <fmt/core.h>
#include <semaphore.h>

#include "input.hpp"
#include "weft/models/data/files.hpp"
#include "weft/models/storage/weft_file.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

// Posting to a POSIX semaphore is one of the few things that a signal handler may do.
sem_t signalled;

void handle_signals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

fs::path early_model(const fs::path& output) { return fs::path(output).replace_extension("interrupted.weft"); }

/// A run that starts afresh must not write over the checkpoint of one that was meant to be resumed.
fs::path checkpoint_for(const Arguments& arguments) {
  require_writable(arguments.output);
  fs::path path = arguments.output + ".checkpoint";
  if (!arguments.resume && exists(path)) {
    fs::rename(path, path.string() + ".old");
    note(fmt::format("without --resume this starts afresh; {0} is kept as {0}.old", path.string()));
  }
  return path;
}

}  // namespace

Run::Run(const Arguments& arguments)
    : arguments_(arguments), checkpoint_(checkpoint_for(arguments), arguments.resume, arguments.checkpoint_seconds) {
  sem_init(&signalled, 0, 0);
  watcher_ = std::thread(&Run::watch, this);
  handle_signals([](int) { sem_post(&signalled); });
}

Run::~Run() {
  handle_signals(SIG_DFL);
  is_over_ = true;
  sem_post(&signalled);
  watcher_.join();
}

void Run::check_outputs(std::vector<fs::path> inputs, std::vector<fs::path> more) const {
  more.insert(more.end(), {arguments_.output, arguments_.report, early_model(arguments_.output)});
  for (const fs::path& path : more) {
    if (path.empty()) continue;
    check_output(path, inputs);
    inputs.push_back(path);
  }
}

RunOptions Run::options(bool can_end_early) {
  can_end_early_ = can_end_early;
  const auto on_progress = [this](const Progress& p) {
    status.show(fmt::format("stage {}: epoch {} of {}, loss {}", p.stage, p.epoch, p.epochs, brief(p.loss)),
                static_cast<double>(p.epoch) / static_cast<double>(p.epochs), p.seconds);
    return !(is_stopping_ && can_end_early_);
  };
  return {.executor = executor_of(arguments_),
          .on_progress = on_progress,
          .checkpoint = &checkpoint_,
          .shows_weights = false};
}

void Run::save(const Model& model, const Table& data, std::size_t warmup, const HeldOut* held_out) {
  status.clear();
  std::unique_lock lock(saving_);
  if (is_stopping_ && can_end_early_) {
    weft::save(model, early_model(arguments_.output));
    note(fmt::format("the model as it stands is in {}", early_model(arguments_.output).string()));
    lock.unlock();
    has_ended_early_.release();
    watcher_.join();  // it ends the process
  }
  weft::save(model, arguments_.output);
  is_saved_ = true;
  if (!checkpoint_.discard()) note("the checkpoint is of another model, data or settings, so this run started afresh");
  lock.unlock();
  write_report(arguments_, [&](ReportOptions page) {
    page.warmup = warmup;
    page.held_out = held_out;
    return weft::report(model, data, page);
  });
}

void Run::watch() {
  while (sem_wait(&signalled) != 0) {
  }
  if (is_over_) return;
  is_stopping_ = true;
  if (can_end_early_) std::ignore = has_ended_early_.try_acquire_for(std::chrono::milliseconds(400));

  const std::lock_guard lock(saving_);
  std::string message = "interrupted after saving " + arguments_.output;
  try {
    if (!is_saved_) {
      checkpoint_.save();
      message = "interrupted, and saved as far as it has got; to go on, give the same command with --resume";
    }
  } catch (const std::exception& error) {
    message = error.what();
  }
  fmt::print(stderr, "{}{}\n", StatusLine::is_visible() ? "\n" : "", message);
  std::quick_exit(1);
}

}  // namespace weft::cli
