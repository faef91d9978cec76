#include "weft/models/core/start_state.hpp"

#include <algorithm>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/graph/transform/rewrite.hpp"
#include "weft/graph/transform/tangent.hpp"
#include "weft/models/core/numerics/marquardt.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Numbers = std::vector<double>;

constexpr const char* direction_variable = "start:direction";

/// The search for one member's start, stepped from outside so that all members share each run.
class StartSearch {
 public:
  StartSearch(const VectorXd& trained, VectorXd prior)
      : trial(trained), best(trained), trained_(trained), prior_(std::move(prior)) {}

  /// Takes the errors and their Jacobian at `trial`, and chooses the next.
  void update(const VectorXd& errors, const MatrixXd& jacobian) {
    using enum MarquardtSteps::Verdict;
    if (is_done) return;
    const VectorXd pull = prior_.cwiseProduct(trial - trained_);
    const double cost = jacobian.allFinite() ? errors.squaredNorm() + pull.dot(trial - trained_) : std::nan("");
    const auto verdict = gradient_.size() == 0 ? accepted : steps_.judge(least_cost_, cost);
    if (verdict == accepted) {
      least_cost_ = cost;
      best = trial;
      curvature_ = jacobian.transpose() * jacobian;
      gradient_ = jacobian.transpose() * errors + pull;
    }
    const VectorXd diagonal = curvature_.diagonal() + prior_;
    const auto step = steps_.propose(curvature_, prior_, (diagonal.array() > 0).select(diagonal, 1), gradient_);
    is_done = verdict == converged || !step || !std::isfinite(least_cost_);
    if (step && !is_done) trial = best + *step;
  }

  VectorXd trial;
  VectorXd best;
  bool is_done = false;

 private:
  VectorXd trained_;
  VectorXd prior_;
  MatrixXd curvature_;
  VectorXd gradient_;
  double least_cost_ = 0;
  MarquardtSteps steps_{0.1, 1e-10};
};

class StartFitter {
 public:
  StartFitter(const Model& original, const Table& table, const Rows& rows, std::size_t warmup,
              const ExecutorOptions& options)
      : model_(original.ready(warmup)), warmup_(warmup), starts_(start_weights(model_.means())) {
    std::vector<Arg> errors;
    for (const auto& [group, value] : model_.predictions)
      errors.emplace_back(value - measurement_of(model_.group(group), model_.graph));
    const Value error = broadcast(concat(errors), concat(errors).type().with(model_.graph.axes()));
    width_ = error.width();

    const Value all_starts = concat({starts_.begin(), starts_.end()});
    size_ = static_cast<Index>(all_starts.width());
    const Value direction = model_.graph.add(
        {direction_variable, all_starts.type().with(Axes::none), Variable::Role::state, Numbers(all_starts.width())});
    std::map<NodeId, Value> seeds;
    std::size_t first = 0;
    for (const Value& start : starts_) {
      seeds[start.id()] = slice(direction, first, first + start.width());
      first += start.width();
    }

    Program program{model_.means()};
    program.outputs.insert(program.outputs.end(), {error, tangent(error, seeds)});
    data_ = read_inputs(model_, program.outputs, table, rows, warmup);
    whole_ = natural_order(program.outputs, data_);
    executor_ =
        make_executor(program, {.longest = std::max<std::size_t>(2, Plan::over(whole_, 1, 0).longest)}, options);
    ports_ = executor_->bind(data_);
    for (const Value& output : program.outputs) results_.emplace_back(rows.rows.size() * numbers_per_row(output));
    for (Numbers& result : results_) ports_.outputs.push_back(result.data());
  }

  std::vector<Numbers> run() && {
    for (std::size_t record = 0; record < whole_.records(); ++record) {
      const std::vector<StartSearch> searches = fit(record);
      set_starts(searches, &StartSearch::best);
      executor_->run(ports_, whole_, record, 1);
    }
    results_.resize(model_.predictions.size());
    return std::move(results_);
  }

 private:
  [[nodiscard]] std::size_t members() const { return model_.graph.options().members; }

  /// A net's state is about 1 in size, so it is drawn towards its trained start as far as the member's own error
  /// warrants. A single number is in the user's units, of which nothing is known.
  [[nodiscard]] StartSearch begin(std::size_t member) const {
    const double noise = model_.history.empty() ? 0 : model_.history.back().members[member].score;
    Numbers trained;
    Numbers prior;
    for (const Value& start : starts_) {
      const std::span<const double> all_members = model_.graph.variable(start.name()).values;
      std::ranges::copy(all_members.subspan(member * start.width(), start.width()), std::back_inserter(trained));
      prior.resize(trained.size(), start.width() > 1 ? std::max(noise, 0.0) : 0);
    }
    return {VectorXd::Map(trained.data(), size_), VectorXd::Map(prior.data(), size_)};
  }

  void set_starts(const std::vector<StartSearch>& searches, VectorXd StartSearch::* which) {
    std::size_t first = 0;
    for (const Value& start : starts_) {
      Numbers values;
      for (const StartSearch& search : searches)
        std::copy_n((search.*which).data() + first, start.width(), std::back_inserter(values));
      executor_->write(executor_->slot(start.name()), values);
      first += start.width();
    }
  }

  [[nodiscard]] VectorXd of_member(const Numbers& result, const Order& steps, std::size_t member) const {
    Numbers own;
    for (const std::size_t row : steps.rows)
      std::copy_n(&result[(row * members() + member) * width_], width_, std::back_inserter(own));
    return VectorXd::Map(own.data(), std::ssize(own));
  }

  std::vector<StartSearch> fit(std::size_t record) {
    constexpr int iterations = 30;
    Order steps = Order::natural(std::min(warmup_, whole_.length(record)), {std::min(warmup_, whole_.length(record))});
    for (std::uint32_t& row : steps.rows) row += whole_.starts[record];
    std::vector<StartSearch> searches;
    while (searches.size() < members()) searches.push_back(begin(searches.size()));

    std::vector<MatrixXd> jacobians(members(), MatrixXd(steps.rows.size() * width_, size_));
    for (int iteration = 0; iteration < iterations && !std::ranges::all_of(searches, &StartSearch::is_done);
         ++iteration) {
      set_starts(searches, &StartSearch::trial);
      for (Index column = 0; column < size_; ++column) {
        const VectorXd direction = VectorXd::Unit(size_, column);
        if (const auto slot = executor_->find_slot(direction_variable))
          executor_->write(*slot, {direction.data(), static_cast<std::size_t>(size_)});
        executor_->run(ports_, steps);
        for (std::size_t member = 0; member < members(); ++member)
          jacobians[member].col(column) = of_member(results_.back(), steps, member);
      }
      for (std::size_t member = 0; member < members(); ++member) {
        searches[member].update(of_member(results_[results_.size() - 2], steps, member), jacobians[member]);
      }
    }
    return searches;
  }

  Model model_;
  std::size_t warmup_;
  Values starts_;
  std::size_t width_ = 0;  // of the errors in one row
  Index size_ = 0;         // of all starts together
  Data data_;
  Order whole_;
  std::unique_ptr<Executor> executor_;
  Ports ports_;
  std::vector<Numbers> results_;  // the predictions, the errors, and their change along the direction
};

}  // namespace

Values start_weights(const Values& roots) {
  Graph without(roots.at(0).graph().options());
  const Values stripped = rewrite(roots, without, [](const Value& node, const Values& x) {
    return is_started_delay(node) ? broadcast(x[2], node.type()) : Value();
  });
  const std::vector<bool> needed = upstream(without, stripped);
  Values weights = dependencies(roots, Kind::variable);
  std::erase_if(weights, [&](const Value& weight) {
    return weight.shape().is_matrix || needed[without.find(Kind::variable, weight.name()).id()] ||
           weight.graph().variable(weight.name()).role == Variable::Role::state;
  });
  return weights;
}

void require_exportable_warmup(const Model& model, std::size_t warmup) {
  const Values starts = start_weights(model.outputs());
  if (warmup == 0 || starts.empty()) return;
  throw Error("a warm-up fits '" + starts[0].name() + "' anew for each record, which an export cannot do", {},
              "export it without a warm-up, to begin each record at the trained start");
}

std::vector<Numbers> simulate_from_fitted_start(const Model& model, const Table& table, const Rows& rows,
                                                std::size_t warmup, const ExecutorOptions& options) {
  return StartFitter(model, table, rows, warmup, options).run();
}

}  // namespace weft
