#include "weft/models/plants/simulator.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <unordered_map>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <poll.h>

#include "weft/graph/parallel.hpp"
#include "weft/models/data/csv.hpp"
#include "weft/models/data/files.hpp"
#include "weft/models/data/ledger.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/plants/process.hpp"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;
using Numbers = std::vector<double>;

std::vector<std::string> words_of(const std::string& text, const char* separators) {
  std::vector<std::string> words;
  return boost::split(words, text, boost::is_any_of(separators), boost::token_compress_on);
}

/// Empty unless the line is `count` finite numbers.
std::optional<Numbers> numbers_in(const std::string& line, std::size_t count) {
  Numbers numbers;
  for (const std::string& word : words_of(line, ",; \t")) numbers.push_back(parse_number(word));
  const bool fits = numbers.size() == count && std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); });
  return fits ? std::optional(numbers) : std::nullopt;
}

/// The running copies of a simulator. Each works on one design at a time, so a fault can be laid to its design.
class Pool {
 public:
  Pool(Simulator simulator, std::vector<std::string> inputs, const std::vector<std::string>& outputs)
      : simulator_(std::move(simulator)), inputs_(std::move(inputs)), outputs_(outputs) {
    if (simulator_.log.empty()) return;
    std::vector<std::string> names = inputs_;
    names.insert(names.end(), outputs.begin(), outputs.end());
    for (const std::string& line : log_.emplace(simulator_.log, to_csv_line(names)).lines()) {
      const auto row = numbers_in(line, names.size());
      if (!row) throw Error(fmt::format("'{}' has a line that is no result: {:.80}", simulator_.log.string(), line));
      known_[line_of(std::span(*row).first(inputs_.size()))] = {row->begin() + std::ssize(inputs_), row->end()};
    }
  }

  void simulate(std::span<const double> actions, std::span<double> outcomes) {
    const std::size_t rows = actions.size() / inputs_.size();
    if (!log_) known_.clear();

    std::vector<std::string> designs;
    std::deque<std::string> waiting;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string& design = designs.emplace_back(line_of(actions.subspan(row * inputs_.size(), inputs_.size())));
      if (known_.try_emplace(design).second) waiting.push_back(design);
    }
    try {
      calls_ += waiting.size();
      if (calls_ > simulator_.most_calls.value_or(calls_))
        throw Failure(
            fmt::format("this run needs more than the {} plant calls allowed", simulator_.most_calls.value_or(0)));
      work_off(waiting);
    } catch (const Failure&) {
      std::erase_if(known_, [](const auto& entry) { return entry.second.empty(); });
      copies_.clear();
      throw;
    }
    for (std::size_t row = 0; row < rows; ++row)
      std::ranges::copy(known_[designs[row]], &outcomes[row * outputs_.size()]);
  }

 private:
  struct Copy {
    Copy(const std::string& command, std::size_t number) : process(command, fmt::format("WEFT_COPY={}", number)) {}
    [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - asked).count(); }

    Process process;
    std::string design;  // the last that it was given
    bool is_busy = false;
    Clock::time_point asked;
  };

  static std::string line_of(std::span<const double> numbers) { return fmt::format("{}", fmt::join(numbers, ",")); }

  void work_off(std::deque<std::string>& waiting) {
    const std::size_t wanted = std::min(waiting.size(), simulator_.copies > 0 ? simulator_.copies : usable_threads(0));
    while (copies_.size() < wanted) copies_.emplace_back(simulator_.command, copies_.size());

    for (std::vector<pollfd> busy; !waiting.empty() || !busy.empty();) {
      constexpr int milliseconds_between_looks = 100;
      if (!busy.empty()) poll(busy.data(), busy.size(), milliseconds_between_looks);
      busy.clear();
      for (Copy& copy : copies_) {
        if (copy.is_busy) listen(copy);
        if (!copy.is_busy && !waiting.empty()) {
          copy.design = std::move(waiting.front());
          copy.is_busy = true;
          copy.asked = Clock::now();
          waiting.pop_front();
          copy.process.send(copy.design + '\n');
        }
        if (copy.is_busy) busy.push_back({.fd = copy.process.output(), .events = POLLIN});
      }
    }
  }

  void listen(Copy& copy) {
    Process& process = copy.process;
    const bool is_open = process.receive(0);
    if (const auto line = process.take_line()) return accept(copy, *line);
    if (!is_open) {
      fail(copy, "ended with " + process.wait(1).value_or("its output closed"),
           "it must go on answering until its input ends");
    }
    const double limit = simulator_.timeout.value_or(std::max(30.0, 20 * slowest_));
    if (copy.seconds() < limit) return;
    // A program that holds its output back lets go of it when its input ends.
    process.close_input();
    process.receive(1);
    if (process.take_line())
      fail(copy, "answered only once its input had ended", "it buffers its output: flush after each line");
    fail(copy, fmt::format("gave no answer within {:.3g} s", limit), "it hangs, or needs a longer --plant-timeout");
  }

  void accept(Copy& copy, const std::string& line) {
    const std::string remedy =
        fmt::format("it must print one line of {} finite numbers ({:.80}), and messages to standard error",
                    outputs_.size(), fmt::format("{}", fmt::join(outputs_, ", ")));
    const auto outcome = numbers_in(line, outputs_.size());
    if (!outcome) fail(copy, fmt::format("printed '{:.200}'", line), remedy);
    // Taken for the next design's answer, a second line would put every later result in the wrong place.
    if (const auto more = copy.process.take_line())
      fail(copy, fmt::format("printed a second line, '{:.200}',", *more), remedy);
    if (log_) log_->append(copy.design + "," + line_of(*outcome));
    known_[copy.design] = *outcome;
    slowest_ = std::max(slowest_, copy.seconds());
    copy.is_busy = false;
  }

  [[noreturn]] void fail(const Copy& copy, const std::string& what, const std::string& remedy) const {
    std::vector<std::string> settings = words_of(copy.design, ",");
    for (std::size_t n = 0; n < settings.size(); ++n) settings[n] = inputs_[n] + " = " + settings[n];
    throw Failure(fmt::format("the simulator `{}` {} for the design {}; {}", simulator_.command, what,
                              fmt::join(settings, ", "), remedy));
  }

  Simulator simulator_;
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::optional<Ledger> log_;
  std::unordered_map<std::string, Numbers> known_;
  std::deque<Copy> copies_;
  std::size_t calls_ = 0;
  double slowest_ = 0;
};

/// Other files that a command names may be its outputs, which change with each run.
bool is_program(const std::filesystem::path& path) {
  constexpr std::array scripts{".py", ".m", ".jl", ".R", ".sh", ".awk", ".pl", ".js", ".lua", ".rb", ".jar"};
  std::error_code not_a_path;
  const std::filesystem::file_status status = std::filesystem::status(path, not_a_path);
  const bool runs = (status.permissions() & std::filesystem::perms::owner_exec) != std::filesystem::perms::none;
  return is_regular_file(status) && (runs || std::ranges::count(scripts, path.extension().string()) != 0);
}

}  // namespace

std::string Simulator::fingerprint() const {
  std::set<std::filesystem::path> programs;
  std::ranges::copy_if(words_of(command, " \t'\""), std::inserter(programs, programs.end()), is_program);
  return fingerprint_of(command, programs);
}

Plant Simulator::as_plant(std::string name, std::vector<std::string> inputs, std::vector<std::string> outputs) const {
  if (timeout && !(*timeout > 0)) throw Error("a simulator's timeout must be positive");
  const auto pool = std::make_shared<Pool>(*this, inputs, outputs);
  return Plant({.name = std::move(name),
                .inputs = std::move(inputs),
                .outputs = std::move(outputs),
                .simulate_all = std::bind_front(&Pool::simulate, pool)});
}

}  // namespace weft
