#include "weft/models/core/plants/pool.hpp"

#include <algorithm>
#include <cmath>
#include <future>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/data/readers/csv.hpp"

namespace weft {
namespace {

using enum Copy::Reply::Kind;

std::string line_of(std::span<const double> numbers) { return fmt::format("{}", fmt::join(numbers, ",")); }

/// The Euclidean distance between two lists of outcomes, in one of their elements.
double distance(const std::vector<std::vector<double>>& a, const std::vector<std::vector<double>>& b,
                std::size_t element) {
  double total = 0;
  for (std::size_t n = 0; n < a.size(); ++n) total = std::hypot(total, a[n][element] - b[n][element]);
  return total;
}

}  // namespace

Pool::Pool(Simulator simulator, std::string name, std::vector<std::string> inputs, std::vector<std::string> outputs)
    : simulator_(std::move(simulator)),
      // Its command may hold a secret, so no message does.
      title_(name == "simulator" ? "the simulator" : "the simulator of '" + std::move(name) + "'"),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)) {
  if (simulator_.timeout && !(*simulator_.timeout > 0)) throw Error("a simulator's timeout must be positive");
  while (workers_.size() < (simulator_.copies > 0 ? simulator_.copies : usable_threads(0)))
    workers_.emplace_back(simulator_.command, simulator_.first_copy + workers_.size(), outputs_.size());
  if (simulator_.log.empty()) return;
  std::vector<std::string> names = inputs_;
  names.insert(names.end(), outputs_.begin(), outputs_.end());
  const Ledger& log = log_.emplace(simulator_.log, to_csv_line(names), simulator_.resumes, simulator_.note);
  for (const std::string& line : log.lines()) known_.insert(parse(line, simulator_.log));
  note(fmt::format("the results of {} {} {}", title_, known_.empty() ? "go to" : "so far are taken from",
                   simulator_.log.string()));
}

Pool::~Pool() {
  const bool was_broken = is_broken_;
  try {
    confirm();
    if (failures_ > 0 && !was_broken)
      note(fmt::format("{} failed for {} of {} designs; first it {}", title_, failures_, calls_, first_failure_));
  } catch (const std::exception& error) {
    if (!was_broken) note(error.what());
  }
}

bool Pool::takes(std::size_t inputs, std::size_t outputs) const {
  return inputs == inputs_.size() && outputs == outputs_.size();
}

std::string Pool::last_result() const {
  const std::lock_guard lock(mutex_);
  return last_result_;
}

std::pair<std::string, Pool::Numbers> Pool::parse(const std::string& result,
                                                  const std::filesystem::path& source) const {
  const auto row = numbers_in(result, inputs_.size() + outputs_.size());
  if (!row) throw Error(fmt::format("'{}' has a line that is no result: {:.80}", source.string(), result));
  return {line_of(std::span(*row).first(inputs_.size())), {row->begin() + std::ssize(inputs_), row->end()}};
}

void Pool::simulate(std::span<const double> actions, std::span<double> outcomes) {
  if (const std::lock_guard lock(checking_); log_ && !is_log_checked_) {
    spot_check(log_->lines(), simulator_.log);
    is_log_checked_ = true;
  }
  std::vector<std::string> designs;
  std::vector<std::string> untried;
  std::unordered_map<std::string, Numbers> found;
  std::unique_lock lock(mutex_);
  for (std::size_t at = 0; at < actions.size(); at += inputs_.size()) {
    const std::string& design = designs.emplace_back(line_of(actions.subspan(at, inputs_.size())));
    const auto known = known_.find(design);
    if (known != known_.end()) found.insert(*known);
    if (found.try_emplace(design).second) untried.push_back(design);
  }
  calls_ += untried.size();
  if (const std::size_t most = simulator_.most_calls.value_or(calls_); calls_ > most)
    throw Failure(fmt::format("this run needs more than the {} plant calls allowed", most));
  lock.unlock();

  std::vector<Numbers> fresh(untried.size());
  work_off(untried, fresh);
  if (!simulator_.stays_running) confirm();
  if (lock.lock(); slowest_ == 0 && failures_ > 0) {
    is_broken_ = true;
    throw Failure(fmt::format("{} has failed for every design; first it {}", title_, first_failure_));
  }
  for (std::size_t n = 0; n < untried.size(); ++n) found[untried[n]] = std::move(fresh[n]);
  std::ranges::fill(outcomes, std::nan(""));
  for (std::size_t row = 0; row < designs.size(); ++row)
    std::ranges::copy(found[designs[row]], &outcomes[row * outputs_.size()]);
}

void Pool::work_off(const std::vector<std::string>& designs, std::vector<Numbers>& outcomes) {
  const std::size_t team = std::min(designs.size(), workers_.size());
  std::atomic<std::size_t> next = team;
  const auto work = [&](std::size_t first) {
    with_worker({}, [&](Worker& worker) {
      for (std::size_t n = first; n < designs.size() && !is_broken_; n = next++)
        outcomes[n] = result_for(worker, designs[n]);
    });
  };
  std::vector<std::future<void>> others;
  for (std::size_t n = 1; n < team; ++n) others.push_back(std::async(std::launch::async, work, n));
  if (team > 0) work(0);
  for (std::future<void>& other : others) other.get();
  throw_if_broken();
}

void Pool::confirm() {
  // Time for an answer that is still owed, and yet not for a program that never ends.
  const double limit = std::min(std::max(5.0, 3 * slowest_), simulator_.timeout.value_or(HUGE_VAL));
  for (std::size_t number = 0; number < workers_.size(); ++number) {
    with_worker(number, [&](Worker& worker) {
      worker.copy.finish([&](double seconds) { return seconds < limit; });
      worker.forget();
    });
  }
  throw_if_broken();
}

void Pool::throw_if_broken() const {
  const std::lock_guard lock(mutex_);
  if (breakdown_) std::rethrow_exception(breakdown_);
}

/// Waits until that worker, or any, is free. What goes wrong is kept for `throw_if_broken`, so that the other copies
/// can still be heard out: each may have a line too many of its own.
void Pool::with_worker(std::optional<std::size_t> number, const std::function<void(Worker&)>& work) {
  std::unique_lock lock(mutex_);
  const auto choice = [&] {
    return number ? &workers_[*number] : &*std::ranges::min_element(workers_, {}, &Worker::is_taken);
  };
  released_.wait(lock, [&] { return !choice()->is_taken; });
  Worker& worker = *choice();
  worker.is_taken = true;
  lock.unlock();

  std::exception_ptr failure;
  bool is_void = false;
  try {
    work(worker);
  } catch (const StrayLine& stray) {
    is_void = true;
    failure = std::make_exception_ptr(
        Failure(fmt::format("{} {}, so the results of that copy are void; for each design it must print one line of {} "
                            "numbers ({:.80}), and its messages to standard error",
                            title_, stray.what(), outputs_.size(), fmt::format("{}", fmt::join(outputs_, ", ")))));
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) worker.copy.stop();

  lock.lock();
  worker.is_taken = false;
  released_.notify_all();
  if (!failure) return;
  if (!is_broken_.exchange(true)) breakdown_ = failure;
  if (is_void && log_) log_->retract(worker.logged);
}

Copy::Reply Pool::ask(Worker& worker, const std::string& design) {
  // A program that has just started may have to load a model, or wait for a licence.
  constexpr double usual_limit = 30;
  constexpr double limit_at_first = 600;
  const double least_limit = worker.copy.is_fresh() ? 4 * usual_limit : usual_limit;
  Copy::Reply reply = worker.copy.ask(design, [&](double seconds) {
    if (simulator_.timeout) return seconds < *simulator_.timeout;
    if (slowest_ > 0) return seconds < std::max(least_limit, 20 * slowest_);
    if (seconds > usual_limit) {
      std::call_once(noted_silence_, &Pool::note, this,
                     "waiting for the first answer of " + title_ + "; if it has printed one, it must flush its output");
    }
    return seconds < limit_at_first;
  });
  const bool never_started = reply.kind == hang && slowest_ == 0 && !simulator_.timeout;
  if (reply.kind == unusable || never_started) throw Failure(title_ + " " + describe(reply, design));
  const std::lock_guard lock(mutex_);
  if (reply.kind == answer) slowest_ = std::max<double>(slowest_, reply.seconds);
  return reply;
}

Pool::Numbers Pool::result_for(Worker& worker, const std::string& design) {
  const Copy::Reply reply = ask(worker, design);
  if (reply.kind == crash || reply.kind == hang) cross_examine(worker);
  const std::lock_guard lock(mutex_);
  if (log_) known_[design] = reply.outcome;
  if (reply.kind != answer) {
    count_failure(reply, design);
    return {};
  }
  if (worker.first_design.empty()) worker.first_design = design;
  worker.last_design = design;
  last_result_ = design + "," + line_of(reply.outcome);
  if (log_) log_->append(worker.logged.emplace_back(last_result_));
  return reply.outcome;
}

/// A copy that crashes or hangs owes a line, which would hide a line too many. But then it has died of the last design
/// that it seemed to answer, and does so again.
void Pool::cross_examine(Worker& worker) {
  if (worker.last_design.empty()) return;
  const auto fails = [&](const std::string& design) {
    constexpr int tries = 2;  // since a simulator may also fail at random
    for (int n = 0; n < tries; ++n) {
      if (ask(worker, design).kind == answer) return false;
    }
    return true;
  };
  if (fails(worker.last_design)) {
    if (!fails(worker.first_design))
      throw StrayLine("printed a line too many, which passed for the answer to " + describe(worker.last_design));
    throw Failure(fmt::format("{} has stopped working: it now fails for {}, which it has answered before", title_,
                              describe(worker.first_design)));
  }
  worker.forget();
}

void Pool::count_failure(const Copy::Reply& reply, const std::string& design) {
  constexpr std::size_t most_strikes = 12;  // before its first answer
  if (++failures_ == 1) first_failure_ = describe(reply, design);
  strikes_ += reply.kind == hang ? 4 : 1;
  if (slowest_ == 0 && strikes_ >= most_strikes)
    throw Failure(
        fmt::format("{} has failed for each of its first {} designs; first it {}", title_, failures_, first_failure_));
}

void Pool::spot_check(const std::vector<std::string>& results, const std::filesystem::path& source) {
  // The last are the likeliest to be wrong, since a run that was cut short may not have noticed a line too many.
  constexpr std::size_t spread_out = 3;
  std::map<std::string, Numbers> sample;
  for (std::size_t n = 0; n < spread_out + workers_.size() && !results.empty(); ++n) {
    const std::size_t from_end = std::min(n - spread_out + 1, results.size());
    sample.insert(parse(results[n < spread_out ? n * results.size() / spread_out : results.size() - from_end], source));
  }
  const auto stale = [&](const std::string& how) {
    return Error(fmt::format("{} no longer gives the results in '{}': {}", title_, source.string(), how), {},
                 "to start afresh, leave out `resume` and name no old file of results");
  };
  const auto simulate_sample = [&] {
    std::vector<Numbers> outcomes;
    with_worker({}, [&](Worker& worker) {
      for (const auto& [design, outcome] : sample) {
        const Copy::Reply reply = ask(worker, design);
        if (outcomes.emplace_back(reply.outcome).empty()) throw stale("it " + describe(reply, design));
      }
    });
    throw_if_broken();
    return outcomes;
  };

  std::vector<Numbers> old;
  for (const auto& [design, outcome] : sample) old.push_back(outcome);
  const std::vector<Numbers> now = simulate_sample();
  if (now == old) return;
  // A simulator may be random. Then it must agree with its past about as well as with itself.
  const std::vector<Numbers> again = simulate_sample();
  const std::vector<Numbers> zero(old.size(), Numbers(outputs_.size()));
  for (std::size_t n = 0; n < outputs_.size(); ++n) {
    if (distance(now, old, n) > 8 * distance(now, again, n) + 1e-6 * distance(old, zero, n))
      throw stale(fmt::format("'{}' differs in a spot check of {} designs", outputs_[n], sample.size()));
  }
}

std::string Pool::describe(const std::string& design) const {
  std::vector<std::string> settings;
  boost::split(settings, design, boost::is_any_of(","));
  for (std::size_t n = 0; n < settings.size(); ++n) settings[n] = inputs_[n] + " = " + settings[n];
  return fmt::format("the design {}", fmt::join(settings, ", "));
}

std::string Pool::describe(const Copy::Reply& reply, const std::string& design) const {
  return fmt::format("{} for {}{}{}", reply.fault, describe(design), reply.remedy.empty() ? "" : "; ", reply.remedy);
}

void Pool::note(const std::string& text) const {
  if (simulator_.note) simulator_.note(text);
}

}  // namespace weft
