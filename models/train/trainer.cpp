#include "weft/models/train/trainer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/models/core/model.hpp"
#include "weft/models/train/diagnosis.hpp"
#include "weft/models/train/rounds.hpp"
#include "weft/models/train/solvers/batches.hpp"
#include "weft/models/train/solvers/solvers.hpp"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

void check_settings(const Stage& stage, const Dataset& data) {
  if (stage.batch_size() == 0) throw SettingError("batch", "'batch' must be at least 1");
  if (stage.stop.every == 0) throw Error("scores must be at least 1 epoch apart");
  if (data.training.records.empty() && (stage.segment != 0 || stage.burn_in != 0 || stage.window > 1)) {
    throw SettingError(stage.window > 1 ? "window" : (stage.segment != 0 ? "segment" : "burn_in"),
                       "'window', 'segment' and 'burn_in' need rows that are declared a sequence");
  }
}

void check_backend(const Stage& stage, Backend backend) {
  if (backend != Backend::cuda || stage.epochs == 0 || is_descent(stage.optimizer)) return;
  const char* name = std::holds_alternative<Lbfgs>(stage.optimizer) ? "lbfgs" : "lm";
  throw Error(fmt::format("the optimiser '{}' does not run on a GPU", name), {},
              "use adam or sgd, or train on the CPU");
}

/// How many members to put side by side in vector lanes. That pays while one member alone would leave lanes empty, or
/// wait on its own results, and while all their weights stay in cache. A GPU takes them all at once.
std::size_t cohort_size(const Value& loss, const Stage& stage, std::size_t records, const ExecutorOptions& options) {
  const GraphOptions graph = loss.graph().options();
  if (options.backend == Backend::cuda) return graph.members;
  if (!is_descent(stage.optimizer)) return 1;
  // In a cohort, members that have stopped would go on calling the plant.
  if (graph.members == 1 || !dependencies({loss}, Kind::plant).empty()) return 1;
  std::size_t weights = 0;
  for (const Value& variable : dependencies({loss}, Kind::variable)) weights += variable.width();
  const std::size_t lanes = vector_lanes(graph.precision, options);
  const std::size_t filled = std::min(lanes, graph.members);
  // Full vectors of members repay about this many weights, and fewer if a batch would fill the lanes by itself.
  const std::size_t repaid = filled * (std::min(stage.batch_size(), records) < lanes ? 1024 : 256) / lanes;
  if (weights > repaid) return 1;
  // Two vectors of members hide each other's latency, while they fit in the first cache and leave work for all threads.
  constexpr std::size_t tiny = 160;
  return weights <= tiny && graph.members >= 8 * lanes ? 2 * lanes : filled;
}

/// None for a stage of no epochs.
std::unique_ptr<Stepper> make_stepper(const Problem& problem) {
  if (problem.stage.epochs == 0) return nullptr;
  const Method& method = problem.stage.optimizer;
  if (const auto* settings = std::get_if<LevenbergMarquardt>(&method))
    return make_levenberg_marquardt(problem, *settings);
  if (const auto* settings = std::get_if<Lbfgs>(&method)) return make_lbfgs(problem, *settings);
  if (const auto* settings = std::get_if<Sgd>(&method)) return make_descent(problem, *settings);
  return make_descent(problem, std::get<Adam>(method));
}

/// The values that each member starts the stage with.
Store starting_values(const Graph& graph, const Stage& stage, const Dataset& data, const Objective& objective) {
  const std::size_t members = graph.options().members;
  const auto for_each_member = [&](const std::vector<double>& list) {
    std::vector<double> values(members);
    for (std::size_t member = 0; member < members; ++member) values[member] = list[member % list.size()];
    return values;
  };
  Store store;
  for (const Variable& variable : objective.graph.variables()) {
    if (!graph.find(Kind::variable, variable.name).empty()) {
      store[variable.name] = graph.variable(variable.name).values;
    } else if (variable.role == Variable::Role::optimizer_state) {
      store[variable.name].resize(members * variable.type.shape.size());
    }
  }
  store[warmup_variable] = {static_cast<double>(stage.warmup.value_or(stage.burn_in))};
  for (const auto& [setting, values] : stage.by_member) {
    if (stage.epochs > 0 && objective.graph.find(Kind::variable, "setting:" + setting).empty()) {
      throw SettingError(setting,
                         fmt::format("this optimiser has no setting '{}' to vary from member to member", setting));
    }
    if (values.empty() || members % values.size() != 0) {
      throw SettingError(setting, fmt::format("{} values of '{}' need a multiple of that many members, not {}",
                                              values.size(), setting, members));
    }
    if (std::ranges::min(values) < 0) throw SettingError(setting, fmt::format("'{}' must be at least 0", setting));
    store["setting:" + setting] = for_each_member(values);
  }
  if (data.folds > 0) {
    std::vector<double> folds(data.folds);
    std::iota(folds.begin(), folds.end(), 0);
    store[Objective::fold_variable] = for_each_member(folds);
  }
  return store;
}

void compile_scorer(StageContext& context, const Tally& monitor, const Data& data, ExecutorOptions options) {
  const Program score{.updates = monitor.updates()};
  const Stage& stage = context.stage;
  context.scored_rows = natural_order(score.roots(), data);
  const std::size_t checks = stage.stop.is_named() ? stage.epochs / stage.stop.every + 1 : 1;
  const std::size_t cohorts = std::max<std::size_t>(1, context.members / context.lanes);
  if (options.backend == Backend::compiler) {
    options.backend = quickest_backend(score.roots(), context.scored_rows.rows.size() * checks * cohorts);
  }
  context.scorer = Pass(score, monitor.plan(context.scored_rows, 1), data, options);
}

}  // namespace

PlannedProgram step_of(const Value& loss, const Dataset& data, const Stage& stage) {
  const Order pieces = training_pieces(natural_order({loss}, data.training), stage);
  const Objective objective(loss, stage, data, cohort_size(loss, stage, pieces.records(), {}));
  const std::unique_ptr<Stepper> stepper = make_stepper({objective, stage, data.training, pieces, 0});
  if (!stepper) throw Error("a stage of no epochs takes no step");
  return stepper->step();
}

void check_stage(const Value& loss, const Dataset& data, const Stage& stage) {
  check_settings(stage, data);
  const Objective objective(loss, stage, data, 1);
  const Order pieces = training_pieces(natural_order({loss}, data.training), stage);
  make_stepper({objective, stage, data.training, pieces, 0});
  starting_values(loss.graph(), stage, data, objective);
}

History Trainer::train(const Value& loss, const Dataset& data, const Stage& stage, const RunOptions& options,
                       const std::function<void(Archive&)>& also) {
  check_settings(stage, data);
  check_backend(stage, options.executor.backend);
  const Clock::time_point start = Clock::now();
  Graph graph = loss.graph();
  const std::size_t members = graph.options().members;
  History history{.stage = stage.name.empty() ? std::to_string(stages_ + 1) : stage.name,
                  .members = std::vector<Outcome>(members)};

  const Order pieces = training_pieces(natural_order({loss}, data.training), stage);
  const std::size_t lanes = cohort_size(loss, stage, pieces.records(), options.executor);
  const Objective objective(loss, stage, data, lanes);
  const std::uint64_t shuffle_seed = Random(graph.options().seed).fork("order").fork(stages_).bits();
  const Problem problem{objective, stage, data.training, pieces, shuffle_seed};
  const std::unique_ptr<Stepper> stepper = make_stepper(problem);
  Store store = starting_values(graph, stage, data, objective);
  for (const auto& [name, values] : optimizer_state_) {
    if (stage.keep_optimizer && store.contains(name)) store[name] = values;
  }

  if (stepper) stepper->compile(options.executor);
  StageContext context{stage, graph, members, lanes, store, history.members, stepper.get()};
  context.has_costly_losses = options.executor.backend == Backend::cuda;
  compile_scorer(context, objective.monitor, data.validation ? *data.validation : data.training, options.executor);
  history.compile_seconds = seconds_since(start);

  run_rounds(context, problem, data, history.stage, options, also);
  history.run_seconds = seconds_since(start) - history.compile_seconds;

  if (std::ranges::all_of(history.members, [](const Outcome& outcome) { return std::isnan(outcome.score); })) {
    throw Divergence(explain_divergence(loss, data, stage, history));
  }
  if (std::ranges::all_of(history.members, never_began)) throw Divergence(explain_stall(history));

  ++stages_;
  if (!stage.keep_optimizer) optimizer_state_.clear();
  for (const Value& variable : stepper ? stepper->learnt() : Values()) {
    const std::string name = variable.name();
    if (variable_of(variable).role == Variable::Role::optimizer_state) {
      optimizer_state_[name] = std::move(store[name]);
    } else {
      graph.assign(name, store[name]);
    }
  }
  return history;
}

}  // namespace weft
