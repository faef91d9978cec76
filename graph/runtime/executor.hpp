#pragma once

#include <limits>
#include <memory>
#include <span>

#include "weft/graph/compile/plan/program.hpp"

namespace weft {

enum class Backend : std::uint8_t { compiler, interpreter, cuda };

struct ExecutorOptions {
  Backend backend = Backend::compiler;
  /// At most this many share the work of a large program; 0 for one on each core. The result does not depend on it.
  std::size_t threads = 0;
  /// float32 lanes in a vector, a power of two; 0 for the host's.
  std::size_t lanes = 0;
  /// For tests of the memory planner: whether buffers share memory, and whether they start out as NaN.
  bool reuse_buffers = true;
  bool poison_buffers = false;
};

/// Where a run finds its inputs, in the order of `Executor::inputs()`, and where it puts its outputs. All are stored a
/// row after another; an output that varies over members has all of them in each row.
struct Ports {
  std::vector<const double*> inputs;
  std::vector<double*> outputs;
  /// That the inputs hold, where that is known.
  std::size_t rows = std::numeric_limits<std::size_t>::max();
};

/// Runs a program. It owns a copy of every variable, taken from the graph when it is made.
class Executor {
 public:
  virtual ~Executor() = default;
  Executor& operator=(const Executor&) = delete;

  /// An independent executor with the same variables and state, and no second compilation.
  [[nodiscard]] virtual std::unique_ptr<Executor> clone() const = 0;

  [[nodiscard]] const Values& inputs() const { return inputs_; }
  /// Finds each input in `data` and checks its size. The caller adds a buffer for each output.
  [[nodiscard]] Ports bind(const Data& data) const;

  /// The variables that the program uses. A variable's position is its slot.
  [[nodiscard]] const Values& variables() const { return variables_; }
  [[nodiscard]] std::size_t slot(const std::string& name) const;
  [[nodiscard]] std::optional<std::size_t> find_slot(const std::string& name) const;
  /// Values are ordered as in `Variable`.
  virtual void read(std::size_t slot, std::span<double> values) const = 0;
  virtual void write(std::size_t slot, std::span<const double> values) = 0;
  [[nodiscard]] std::vector<double> read(std::size_t slot) const;

  /// Runs `count` records of `order`, from record `first` on. Refuses ports that do not fit the program, and records
  /// that do not fit the plan. If it throws `Cancelled`, the outputs and the variables may be partly written.
  void run(const Ports& ports, const Order& order, std::size_t first, std::size_t count);
  /// Runs them all. Also refuses rows that the data lacks.
  void run(const Ports& ports, const Order& order);

  /// Under a streaming plan: computes one row, and begins a new record.
  void step(const Ports& ports) {
    if (!plan_.streaming || !fits(ports)) refuse_step(ports);
    run_step(ports);
  }
  virtual void reset() = 0;

 protected:
  Executor(const Program& program, const Plan& plan);
  Executor(const Executor&) = default;

  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  virtual void run_records(const Ports& ports, const Order& order, std::size_t first, std::size_t count) = 0;
  virtual void run_step(const Ports& ports) = 0;

  [[nodiscard]] bool fits(const Ports& ports) const {
    return ports.inputs.size() >= inputs_.size() && ports.outputs.size() >= outputs_;
  }
  void require_fit(const Ports& ports) const;
  [[noreturn]] void refuse_step(const Ports& ports) const;

  Plan plan_;
  std::size_t outputs_;
  Values inputs_;
  Values variables_;
  std::map<std::string, std::size_t> slots_;
};

/// `program` as back ends take it: each output has a value in every row, and each update the type of its variable.
Program completed(const Program& program);

std::unique_ptr<Executor> make_executor(const Program& program, const Plan& plan, const ExecutorOptions& options = {});

/// How many numbers of this precision the compiler puts in one vector.
std::size_t vector_lanes(Precision precision, const ExecutorOptions& options = {});

/// The backend that computes `values` for this many rows soonest, compile time included.
Backend quickest_backend(const Values& values, std::size_t rows);

/// The number of rows that `data` has for `inputs`; 1 if there are none.
std::size_t count_rows(const Values& inputs, const Data& data);

/// How many numbers `value` has in one row, over all members.
std::size_t numbers_per_row(const Value& value);

}  // namespace weft
