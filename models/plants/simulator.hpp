#pragma once

#include <filesystem>

#include "weft/models/plants/plant.hpp"

namespace weft {

/// A program of the user's that reads a design from each line of its input, and answers with a line of responses. Both
/// are numbers between commas, with no header.
struct Simulator {
  /// It changes with the command, and with the program or script in it. In the name of a `log`, it keeps results from
  /// being taken over from another simulator.
  [[nodiscard]] std::string fingerprint() const;
  /// Copies start when they are first needed, and last as long as the plant.
  [[nodiscard]] Plant as_plant(std::string name, std::vector<std::string> inputs,
                               std::vector<std::string> outputs) const;

  /// For /bin/sh. Each copy finds its number, from 0, in WEFT_COPY.
  std::string command;
  /// 0 for one on each core.
  std::size_t copies = 0;
  /// Seconds for one design. By default 30, or twenty times the slowest so far if that is more.
  std::optional<double> timeout;
  /// It fails rather than simulate more designs than this.
  std::optional<std::size_t> most_calls;
  /// A CSV file to which each result is appended as it comes. A design that is there already is not simulated again.
  std::filesystem::path log;
};

}  // namespace weft
