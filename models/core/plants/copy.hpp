#pragma once

// Private to plants/.

#include <functional>
#include <optional>
#include <stdexcept>
#include <vector>

#include "weft/models/io/process.hpp"

namespace weft {

/// A line that answers no design. Answers are matched to designs by their order alone, so none can be trusted then.
class StrayLine : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Empty unless the line is `count` finite numbers.
std::optional<std::vector<double>> numbers_in(const std::string& line, std::size_t count);

/// One copy of a simulator, which works on one design at a time. It starts when it is asked, and again after a crash.
class Copy {
 public:
  struct Reply {
    /// `unusable` is a fault that no design is to blame for.
    enum class Kind : std::uint8_t { answer, not_finite, crash, hang, unusable };

    Kind kind = Kind::answer;
    std::vector<double> outcome;  // empty unless it is an answer
    std::string fault;            // as in "ended with signal 9"
    std::string remedy;
    double seconds = 0;
  };
  /// Is told now and then for how many seconds a reply has been awaited, and says whether to go on waiting.
  using Patience = std::function<bool(double)>;

  Copy(std::string command, std::size_t number, std::size_t outputs);

  /// Both throw `StrayLine`.
  Reply ask(const std::string& design, const Patience& patience);
  /// Ends its input and hears it out, which is the only way to know that no line is still to come.
  void finish(const Patience& patience);
  void stop() { process_.reset(); }
  /// Whether its next reply is the first of its process.
  [[nodiscard]] bool is_fresh() const { return !process_ || replies_ == 0; }

 private:
  Reply hear(Process& process, const Patience& patience);
  [[nodiscard]] Reply understand(const Process& process, const std::string& line) const;
  [[nodiscard]] Reply ending_of(const Process& process) const;

  std::string command_;
  std::size_t number_;
  std::size_t outputs_;
  std::optional<Process> process_;
  std::size_t replies_ = 0;  // of this process
  bool has_just_failed_ = false;
};

}  // namespace weft
