#pragma once

// Private to plants/.

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "weft/models/core/plants/copy.hpp"
#include "weft/models/core/plants/simulator.hpp"

namespace weft {

/// The copies of a simulator, which any number of threads share, and the log of their results. A design is a line of
/// numbers between commas, and a result is such a line with the outcome added.
class Pool {
 public:
  Pool(Simulator simulator, std::string name, std::vector<std::string> inputs, std::vector<std::string> outputs);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  [[nodiscard]] bool takes(std::size_t inputs, std::size_t outputs) const;
  /// These are as in `PlantDefinition` and `Simulator`.
  void simulate(std::span<const double> actions, std::span<double> outcomes);
  void confirm();
  [[nodiscard]] std::string last_result() const;
  void spot_check(const std::vector<std::string>& results, const std::filesystem::path& source);

 private:
  using Numbers = std::vector<double>;

  struct Worker {
    Worker(const std::string& command, std::size_t number, std::size_t outputs) : copy(command, number, outputs) {}
    void forget() {
      first_design = last_design = {};
      logged.clear();
    }

    Copy copy;
    bool is_taken = false;
    // Of the results that are not yet confirmed:
    std::string first_design;
    std::string last_design;
    std::vector<std::string> logged;
  };

  [[nodiscard]] std::pair<std::string, Numbers> parse(const std::string& result,
                                                      const std::filesystem::path& source) const;
  void work_off(const std::vector<std::string>& designs, std::vector<Numbers>& outcomes);
  void with_worker(std::optional<std::size_t> number, const std::function<void(Worker&)>& work);
  void throw_if_broken() const;
  Copy::Reply ask(Worker& worker, const std::string& design);
  Numbers result_for(Worker& worker, const std::string& design);
  void cross_examine(Worker& worker);
  void count_failure(const Copy::Reply& reply, const std::string& design);
  [[nodiscard]] std::string describe(const std::string& design) const;
  [[nodiscard]] std::string describe(const Copy::Reply& reply, const std::string& design) const;
  void note(const std::string& text) const;

  Simulator simulator_;
  std::string title_;
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::mutex checking_;
  bool is_log_checked_ = false;
  std::atomic<bool> is_broken_ = false;
  std::atomic<double> slowest_ = 0;  // 0 until it has answered
  std::once_flag noted_silence_;

  mutable std::mutex mutex_;  // for all below
  std::condition_variable released_;
  std::deque<Worker> workers_;
  std::exception_ptr breakdown_;
  std::optional<Ledger> log_;
  std::unordered_map<std::string, Numbers> known_;  // an outcome is empty if the design has failed
  std::string last_result_;
  std::string first_failure_;
  std::size_t calls_ = 0;
  std::size_t failures_ = 0;
  std::size_t strikes_ = 0;
};

}  // namespace weft
