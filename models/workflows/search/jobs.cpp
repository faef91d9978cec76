#include "weft/models/workflows/search/jobs.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/io/files.hpp"
#include "weft/models/io/ledger.hpp"

namespace weft {
namespace {

using Numbers = Jobs::Numbers;
using namespace std::chrono_literals;

// A worker's message is a line of results, or empty. The answer is a key, or one of these.
constexpr std::string_view come_back = "later";
constexpr std::string_view dismissed = "done";

std::string line_of(const Numbers& numbers) { return fmt::format("{}", fmt::join(numbers, ",")); }

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  return boost::split(cells, line, boost::is_any_of(","));
}

Numbers numbers_in(const std::string& line) {
  Numbers numbers;
  for (const std::string& cell : cells_of(line)) numbers.push_back(parse_number(cell));
  return numbers;
}

void spot_check(const Jobs::Simulators& simulators, const std::vector<std::string>& lines,
                const std::filesystem::path& source) {
  std::size_t from_end = simulators.size();
  for (const auto& [name, simulator] : simulators) {
    std::vector<std::string> results;
    for (const std::string& line : lines) {
      const std::vector<std::string> cells = cells_of(line);
      if (cells.size() > from_end) results.push_back(cells[cells.size() - from_end]);
    }
    std::erase(results, "");
    simulator.spot_check(results, source);
    --from_end;
  }
}

}  // namespace

/// Where jobs are handed out and results come in. A line is a key, its results, and for each simulator a cell
/// with one design and its outcome.
class Jobs::Dispatcher {
 public:
  Dispatcher(const JobOptions& options, std::string header, const Simulators& simulators) : options_(options) {
    if (!options.results.empty()) {
      for (const auto& [name, simulator] : simulators) header += ",spot_check_" + name;
      const std::vector<std::string>& lines =
          ledger_.emplace(options.results, header, options.resumes || simulators.empty(), options.note).lines();
      spot_check(simulators, lines, options.results);
      lines_.insert(lines.begin(), lines.end());
    }
    if (options.ranks != nullptr) listener_ = std::jthread([this](const std::stop_token& stop) { answer(stop); });
  }

  void open(const std::vector<Numbers>& keys) {
    const std::lock_guard lock(mutex_);
    std::set<std::string> seen;
    for (const Numbers& key : keys) {
      if (!seen.insert(line_of(key)).second) continue;
      if (find(line_of(key))) {
        ++reused;
      } else {
        waiting_.push_back(line_of(key));
      }
    }
    total_ = unfinished_ = waiting_.size();
  }

  /// Takes a worker's last line, if it has one, and gives it the next key, if there is one.
  std::optional<std::string> exchange(const std::string& line) {
    const std::lock_guard lock(mutex_);
    if (!line.empty()) {
      if (ledger_) ledger_->append(line);
      lines_.insert(line);
      if (--unfinished_ == 0) settled_.notify_all();
      if (options_.on_progress) options_.on_progress(total_ - unfinished_, total_);
    }
    if (waiting_.empty()) return std::nullopt;
    std::string key = std::move(waiting_.front());
    waiting_.pop_front();
    return key;
  }

  void give_up(std::exception_ptr failure) {
    const std::lock_guard lock(mutex_);
    waiting_.clear();
    failure_ = std::move(failure);
    settled_.notify_all();
  }

  std::vector<Numbers> collect(const std::vector<Numbers>& keys) {
    std::unique_lock lock(mutex_);
    settled_.wait(lock, [&] { return unfinished_ == 0 || failure_; });
    if (failure_) std::rethrow_exception(failure_);
    std::vector<Numbers> results;
    for (const Numbers& key : keys) results.push_back(numbers_in(find(line_of(key)).value_or("")));
    return results;
  }

  std::size_t reused = 0;

 private:
  [[nodiscard]] std::optional<std::string> find(const std::string& key) const {
    const auto line = lines_.lower_bound(key + ",");
    return line != lines_.end() && line->starts_with(key + ",") ? std::optional(line->substr(key.size() + 1))
                                                                : std::nullopt;
  }

  /// Answers the other ranks, until each has been told that the work is done.
  void answer(const std::stop_token& stop) try {
    Ranks& ranks = *options_.ranks;
    for (std::size_t left = ranks.count() - 1; left > 0;) {
      const auto message = ranks.receive();
      if (!message) {
        std::this_thread::sleep_for(500us);
        continue;
      }
      const bool is_over = stop.stop_requested();
      ranks.send({message->rank, exchange(message->text).value_or(std::string(is_over ? dismissed : come_back))});
      left -= is_over ? 1 : 0;
    }
  } catch (const Failure&) {
    give_up(std::current_exception());
  }

  const JobOptions& options_;
  std::optional<Ledger> ledger_;
  std::mutex mutex_;
  std::condition_variable settled_;
  std::set<std::string> lines_;
  std::deque<std::string> waiting_;
  std::size_t total_ = 0;
  std::size_t unfinished_ = 0;
  std::exception_ptr failure_;
  std::jthread listener_;
};

Jobs::Jobs(const JobOptions& options, const std::string& header, std::size_t expected, Work work, Simulators simulators)
    : options_(options),
      work_(std::move(work)),
      simulators_(std::move(simulators)),
      workers_(usable_threads(options.threads)) {
  if (expected < 4 * workers_ * (options.ranks == nullptr ? 1 : options.ranks->count())) workers_ = 1;
  if (options.ranks == nullptr || options.ranks->own() == 0)
    dispatcher_ = std::make_unique<Dispatcher>(options_, header, simulators_);
}

Jobs::~Jobs() = default;

std::size_t Jobs::reused() const { return dispatcher_->reused; }

std::string Jobs::work_on(const std::string& key) const {
  std::string line = key + "," + line_of(work_(numbers_in(key), workers_ > 1 ? 1 : options_.threads));
  for (const auto& [name, simulator] : simulators_) {
    line += "," + boost::replace_all_copy(simulator.last_result(), ",", " ");
    simulator.confirm();
  }
  return line;
}

bool Jobs::serve() {
  if (dispatcher_) return false;
  std::mutex mutex;
  bool is_over = false;
  const auto ask = [&](const std::string& line) {
    const std::lock_guard lock(mutex);
    if (is_over) return std::string(dismissed);
    options_.ranks->send({0, line});
    std::optional<Ranks::Message> answer;
    while (!(answer = options_.ranks->receive())) std::this_thread::sleep_for(100us);
    is_over = answer->text == dismissed;
    return answer->text;
  };
  parallel_for(workers_, workers_, [&](std::size_t) {
    try {
      for (std::string key = ask({}); key != dismissed; key = ask(key == come_back ? "" : work_on(key))) {
        if (key == come_back) std::this_thread::sleep_for(10ms);
      }
    } catch (...) {
      const std::lock_guard lock(mutex);
      is_over = true;
      throw;
    }
  });
  return true;
}

std::vector<Numbers> Jobs::run(const std::vector<Numbers>& keys) {
  dispatcher_->open(keys);
  parallel_for(workers_, workers_, [&](std::size_t) {
    try {
      for (auto key = dispatcher_->exchange({}); key;) key = dispatcher_->exchange(work_on(*key));
    } catch (...) {
      dispatcher_->give_up(std::current_exception());
    }
  });
  std::vector<Numbers> results = dispatcher_->collect(keys);
  for (Numbers& numbers : results) numbers.resize(numbers.size() - std::min(numbers.size(), simulators_.size()));
  return results;
}

}  // namespace weft
