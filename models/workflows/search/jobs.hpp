#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <vector>

#include "weft/models/core/plants/simulator.hpp"
#include "weft/models/workflows/search/ranks.hpp"

namespace weft {

struct JobOptions {
  /// A file to which each result is appended as it comes. Those that are there already are not worked out again.
  std::filesystem::path results;
  std::size_t threads = 0;
  Ranks* ranks = nullptr;
  /// Called as each job ends, by one thread at a time.
  std::function<void(std::size_t done, std::size_t total)> on_progress;
  /// No fingerprint covers all that a simulator reads. So results that rest on one are taken from the file only with
  /// this, and after a spot check. Otherwise the file is set aside.
  bool resumes = false;
  NoteTaker note;
};

/// Independent pieces of work, each from a list of numbers to another, shared among threads and ranks. Every rank makes
/// the same object. The first then calls `run`, and hands out a job whenever a worker asks for one.
class Jobs {
 public:
  using Numbers = std::vector<double>;
  using Simulators = std::map<std::string, Simulator>;
  using Work = std::function<Numbers(const Numbers& key, std::size_t threads)>;

  /// `header` begins the file of results. If about `expected` jobs are enough to go round, each gets one thread.
  /// `simulators` are those that the work may call.
  Jobs(const JobOptions& options, const std::string& header, std::size_t expected, Work work,
       Simulators simulators = {});
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs();

  /// On any rank but the first, works until there is no more to do, and returns true.
  bool serve();
  std::vector<Numbers> run(const std::vector<Numbers>& keys);
  /// How many results have come from the file.
  [[nodiscard]] std::size_t reused() const;

 private:
  class Dispatcher;
  [[nodiscard]] std::string work_on(const std::string& key) const;

  JobOptions options_;
  Work work_;
  Simulators simulators_;
  std::size_t workers_;
  std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace weft
