#include "weft/models/core/plants/copy.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <boost/algorithm/string.hpp>
#include <fmt/core.h>

#include "weft/models/data/numbers.hpp"
#include "weft/models/data/table.hpp"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::vector<std::string> words_of(const std::string& line) {
  std::vector<std::string> words;
  return boost::split(words, line, boost::is_any_of(",; \t"), boost::token_compress_on);
}

/// Whether a line has the form of an answer, with NaN, infinity or the like for some of its numbers.
bool reports_failure(const std::string& line) {
  const auto is_finite = [](const std::string& word) { return std::isfinite(parse_number(word)); };
  const auto is_no_value = [](const std::string& word) {
    return means_missing(word) || word == "None" || std::isinf(parse_number(word)) ||
           boost::istarts_with(word.substr(word.starts_with('-') ? 1 : 0), "nan", std::locale::classic());
  };
  std::vector<std::string> words = words_of(line);
  std::erase_if(words, is_finite);
  return !words.empty() && std::ranges::all_of(words, is_no_value);
}

/// Empty if the process ends first, or patience does.
std::optional<std::string> next_line(Process& process, const Copy::Patience& patience) {
  constexpr double seconds_between_looks = 0.1;
  for (const auto start = Clock::now();;) {
    const bool is_open = process.receive(seconds_between_looks);
    if (auto line = process.take_line()) return line;
    if (!is_open || !patience(seconds_since(start))) return std::nullopt;
  }
}

void refuse(const std::optional<std::string>& line) {
  if (line) throw StrayLine(fmt::format("printed a line too many, '{:.200}' or one before it", *line));
}

}  // namespace

std::optional<std::vector<double>> numbers_in(const std::string& line, std::size_t count) {
  std::vector<double> numbers;
  for (const std::string& word : words_of(line)) numbers.push_back(parse_number(word));
  const bool fits = numbers.size() == count && std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); });
  return fits ? std::optional(numbers) : std::nullopt;
}

Copy::Copy(std::string command, std::size_t number, std::size_t outputs)
    : command_(std::move(command)), number_(number), outputs_(outputs) {}

Copy::Reply Copy::ask(const std::string& design, const Patience& patience) {
  if (!process_) {
    process_.emplace(command_, fmt::format("WEFT_COPY={}", number_));
    replies_ = 0;
  }
  Process& process = *process_;
  if (replies_ > 0 && process.receive(0)) refuse(process.take_line());
  const auto start = Clock::now();
  process.send(design + '\n');
  Reply reply = hear(process, patience);
  reply.seconds = seconds_since(start);
  if (reply.kind == Reply::Kind::answer || reply.kind == Reply::Kind::not_finite) {
    refuse(process.take_line());
    ++replies_;
    has_just_failed_ = reply.kind == Reply::Kind::not_finite;
    return reply;
  }
  const bool died_of_the_last = reply.kind != Reply::Kind::hang && has_just_failed_ && process.has_unread_input();
  has_just_failed_ = false;
  stop();
  return died_of_the_last ? ask(design, patience) : reply;
}

Copy::Reply Copy::hear(Process& process, const Patience& patience) {
  if (const auto line = next_line(process, patience)) return understand(process, *line);
  if (!process.receive(0)) return ending_of(process);
  if (replies_ == 0) {
    // A program that holds its output back lets go of it when its input ends.
    process.close_input();
    if (next_line(process, [](double seconds) { return seconds < 1; })) {
      return {.kind = Reply::Kind::hang,
              .fault = "answered only once its time was up and its input had ended",
              .remedy = "if it buffers its output, flush after each line; else give a longer `plant_timeout`"};
    }
  }
  return {.kind = Reply::Kind::hang,
          .fault = "gave no answer in time",
          .remedy = "it hangs, or needs a longer `plant_timeout`"};
}

Copy::Reply Copy::understand(const Process& process, const std::string& line) const {
  if (auto outcome = numbers_in(line, outputs_)) return {.outcome = std::move(*outcome)};
  const std::string printed = fmt::format("printed '{:.200}'", line);
  if (reports_failure(line)) return {.kind = Reply::Kind::not_finite, .fault = printed};
  // These may be its last words.
  if (const auto ending = process.wait(1); ending && ending->code != 0)
    return {.kind = Reply::Kind::crash, .fault = printed + " and ended with " + ending->text()};
  throw StrayLine(printed);
}

Copy::Reply Copy::ending_of(const Process& process) const {
  constexpr int cannot_run = 126;  // as the shell says it
  constexpr int not_found = 127;
  const std::optional<Process::Ending> ending = process.wait(1);
  if (!ending) return {.kind = Reply::Kind::crash, .fault = "closed its output"};
  const std::string fault = "ended with " + ending->text();
  if (replies_ == 0 && (ending->code == cannot_run || ending->code == not_found))
    return {.kind = Reply::Kind::unusable, .fault = fault, .remedy = "the shell cannot find or run its command"};
  if (replies_ == 1 && ending->code == 0 && process.has_unread_input())
    return {.kind = Reply::Kind::unusable, .fault = fault, .remedy = "it must go on answering until its input ends"};
  return {.kind = Reply::Kind::crash, .fault = fault};
}

void Copy::finish(const Patience& patience) {
  if (!process_) return;
  process_->close_input();
  refuse(next_line(*process_, patience));
  process_->wait(1);
  stop();
}

}  // namespace weft
