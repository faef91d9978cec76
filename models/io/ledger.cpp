#include "weft/models/io/ledger.hpp"

#include <set>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "weft/models/io/files.hpp"

namespace weft {

void set_aside(const std::filesystem::path& path, const NoteTaker& note) {
  if (!exists(path)) return;
  std::string name = path.string() + ".old";
  for (int n = 2; std::filesystem::exists(name); ++n) name = fmt::format("{}.old{}", path.string(), n);
  std::filesystem::rename(path, name);
  if (note) note(fmt::format("without `resume` this starts afresh; {} is kept as {}", path.string(), name));
}

Ledger::Ledger(std::filesystem::path path, std::string header, bool resumes, const NoteTaker& note)
    : path_(std::move(path)), lock_(path_), header_(std::move(header) + '\n') {
  require_writable(path_);
  if (!resumes) set_aside(path_, note);
  if (!exists(path_)) return;
  const std::string text = read_text(path_).text;
  if (!text.starts_with(header_) && !header_.starts_with(text)) {
    throw Error(fmt::format("'{}' holds the results of other work", path_.string()), {},
                "move it, or choose another name");
  }
  const std::string whole = text.substr(0, text.rfind('\n') + 1);
  if (whole != text) write_atomically(path_, whole);
  if (whole.size() < header_.size()) return;

  std::istringstream rest(whole.substr(std::exchange(header_, {}).size()));
  for (std::string line; std::getline(rest, line);) lines_.push_back(line);
}

void Ledger::append(const std::string& line) {
  if (!file_.is_open()) file_.open(path_, std::ios::app | std::ios::binary);
  if (!(file_ << std::exchange(header_, {}) << line << '\n' << std::flush)) {
    throw Failure(fmt::format("cannot write '{}': {}", path_.string(), std::generic_category().message(errno)));
  }
}

void Ledger::retract(const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  const std::set<std::string> retracted(lines.begin(), lines.end());
  file_.close();
  std::string kept;
  std::istringstream text(read_bytes(path_));
  for (std::string line; std::getline(text, line);) kept += retracted.contains(line) ? "" : line + '\n';
  write_atomically(path_, kept);
}

}  // namespace weft
