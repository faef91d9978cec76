#include "weft/models/train/rounds.hpp"

#include <algorithm>
#include <utility>

#include <boost/container_hash/hash.hpp>
#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/train/checkpoint.hpp"

namespace weft {

// NOLINTBEGIN(misc-use-anonymous-namespace): Boost finds these by their arguments' namespace
// The one list both unpacks the struct and is hashed, so a field that it lacks does not compile.
#define WEFT_HASH_EVERY_FIELD(Struct, ...)             \
  static std::size_t hash_value(const Struct& whole) { \
    const auto& [__VA_ARGS__] = whole;                 \
    return boost::hash_value(std::tie(__VA_ARGS__));   \
  }

WEFT_HASH_EVERY_FIELD(Adam, rate, beta1, beta2, epsilon, decay)
WEFT_HASH_EVERY_FIELD(Sgd, rate, momentum, decay)
WEFT_HASH_EVERY_FIELD(LevenbergMarquardt, decay, evidence, prior)
WEFT_HASH_EVERY_FIELD(Lbfgs, decay)
static std::size_t hash_value(const Value& monitor) { return monitor.id(); }
WEFT_HASH_EVERY_FIELD(StopRule, monitor, target, at_target, patience, steep, every)
WEFT_HASH_EVERY_FIELD(Stage, name, train, freeze, optimizer, by_member, schedule, clip, keep_optimizer, epochs, batch,
                      batches_per_epoch, window, segment, burn_in, warmup, own_starts, shuffle, stop)
// NOLINTEND(misc-use-anonymous-namespace)

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Of all that decides a stage's result.
std::string fingerprint_of(const StageContext& context, const Problem& problem, const Dataset& data) {
  std::size_t hash = 0;
  const auto add = [&](const auto&... items) { (boost::hash_combine(hash, items), ...); };
  const auto add_numbers = [&](const std::vector<double>& x) {
    add(std::hash<std::string_view>()({reinterpret_cast<const char*>(x.data()), x.size() * sizeof(double)}));
  };

  const auto& [graph, loss, monitor, weights] = problem.objective;
  for (const Value& node : evaluation_order({loss.terms, loss.rows, monitor.terms, monitor.rows})) {
    add(node.op()->name, node.name(), node.width(), node.type().precision, node.delay());
    add_numbers(node.attributes().elements);
    add(node.attributes().offsets);
    for (const Value& operand : node.operands()) add(operand.id());
  }
  for (const Value& weight : weights) add(weight.name());
  for (const Variable& variable : graph.variables()) add_numbers(variable.values);
  for (const auto& [name, values] : context.store) add_numbers(values);
  for (const Data* part : {&data.training, data.validation ? &*data.validation : &data.training}) {
    add(part->records);
    for (const auto& [name, numbers] : part->inputs) add_numbers(numbers);
  }

  add(context.members, context.lanes, problem.shuffle_seed, context.stage);
  return fmt::format("{:016x}", hash);
}

class Rounds {
 public:
  Rounds(const StageContext& context, const RunOptions& options, const std::function<void(Archive&)>& also)
      : context_(context), options_(options), also_(also) {
    for (std::size_t first = 0; first < context.members; first += context.lanes) cohorts_.emplace_back(context, first);
  }

  void resume(std::string fingerprint) {
    fingerprint_ = std::move(fingerprint);
    if (auto state = options_.checkpoint->find(fingerprint_)) {
      Archive written(std::move(*state));
      archive(written);
    }
  }

  void run(const std::string& name) {
    const Clock::time_point start = Clock::now();
    for (std::span<Cohort> running = unfinished(); !running.empty();) {
      const auto end = Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(options_.round_seconds));
      // Early cohorts finish before later ones begin, so few are in memory at once and each stays in cache.
      parallel_for(running.size(), options_.executor.threads, [&](std::size_t n) {
        if (n == 0 || Clock::now() < end) running[n].advance(end);
      });
      running = unfinished();
      const bool stops = !running.empty() && options_.on_progress &&
                         !goes_on({name, mean_epoch(), context_.stage.epochs, running[0].loss(),
                                   Seconds(Clock::now() - start).count()});
      if (options_.checkpoint != nullptr && (stops || running.empty() || Clock::now() >= next_snapshot_)) snapshot();
      if (!stops) continue;
      if (!options_.can_end_early) throw Cancelled();
      for (Cohort& cohort : running) cohort.interrupt();
      return;
    }
  }

 private:
  std::span<Cohort> unfinished() { return {std::ranges::find_if_not(cohorts_, &Cohort::finished), cohorts_.end()}; }

  /// The graph holds the running weights only for the call, since a stage that fails must leave it as it was.
  bool goes_on(const Progress& progress) {
    if (!options_.shows_weights) return options_.on_progress(progress);
    Store shown;
    for (const std::string& name : context_.graph.weights()) {
      if (context_.store.contains(name)) shown[name] = context_.store.at(name);
    }
    for (const Cohort& cohort : cohorts_) cohort.show_weights(shown);
    auto exchange = [graph = context_.graph](Store* other) mutable {
      for (auto& [name, values] : *other) graph.assign(name, std::exchange(values, graph.variable(name).values));
    };
    exchange(&shown);
    const std::unique_ptr<Store, decltype(exchange)> restore(&shown, exchange);
    return options_.on_progress(progress);
  }

  [[nodiscard]] std::size_t mean_epoch() const {
    std::size_t total = 0;
    for (const Cohort& cohort : cohorts_) total += cohort.finished() ? context_.stage.epochs : cohort.epoch();
    return (total + cohorts_.size() - 1) / cohorts_.size();
  }

  void archive(Archive& state) {
    for (auto& [name, values] : context_.store) state.fixed(values);
    for (Outcome& outcome : context_.outcomes) state(outcome);
    for (Cohort& cohort : cohorts_) state(cohort);
    if (also_) also_(state);
  }

  /// Snapshots are spaced so that they take a hundredth of the time at most.
  void snapshot() {
    const Clock::time_point start = Clock::now();
    Archive state;
    archive(state);
    next_snapshot_ = start + 100 * (Clock::now() - start);
    options_.checkpoint->keep(fingerprint_, std::move(state).numbers());
  }

  const StageContext& context_;
  const RunOptions& options_;
  const std::function<void(Archive&)>& also_;
  std::vector<Cohort> cohorts_;
  std::string fingerprint_;
  Clock::time_point next_snapshot_;
};

}  // namespace

void run_rounds(const StageContext& context, const Problem& problem, const Dataset& data, const std::string& name,
                const RunOptions& options, const std::function<void(Archive&)>& also) {
  Rounds rounds(context, options, also);
  if (options.checkpoint != nullptr) rounds.resume(fingerprint_of(context, problem, data));
  rounds.run(name);
}

}  // namespace weft
