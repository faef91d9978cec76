// Limited-memory BFGS (Nocedal 1980), with a bisecting line search for Wolfe's conditions.

#include <cmath>
#include <deque>
#include <ranges>

#include "weft/models/train/solvers/full_batch.hpp"
#include "weft/models/train/solvers/solvers.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

class LimitedMemoryBfgs final : public FullBatch {
 public:
  LimitedMemoryBfgs(const Problem& given, double decay) : FullBatch(given, decay) {
    Graph graph = problem.objective.graph;
    const Values gradients = differentiate(problem.objective.loss.terms, learnt());
    for (std::size_t n = 0; n < gradients.size(); ++n) {
      const Type type = gradients[n].type().with(Precision::float64);
      const Value total =
          graph.add({gradient_variable(n), type, Variable::Role::state, std::vector<double>(type.shape.size())});
      program_.updates.push_back({total, total + convert(gradients[n], type.precision)});
    }
    std::ranges::copy(problem.objective.loss.updates(), std::back_inserter(program_.updates));
  }

  void compile(const ExecutorOptions& options) override { pass_ = make_pass(program_, options); }

  [[nodiscard]] std::unique_ptr<Stepper> for_cohort(const Loader& load) const override {
    auto copy = std::make_unique<LimitedMemoryBfgs>(*this);
    load(*copy->pass_);
    copy->take_weights(*copy->pass_);
    return copy;
  }

  bool run_epoch(std::size_t epoch, std::span<double> losses) override {
    if (epoch == 0) here_ = evaluate(weights);
    losses[0] = here_.loss;
    if (search(direction())) return true;
    // What it remembers may mislead it, so it has converged only if the steepest descent fails too.
    if (memory_.empty()) return false;
    memory_.clear();
    return search(direction());
  }

  /// A slope of exactly zero is that of a plateau; at a minimum that is no perfect fit, rounding leaves a little.
  [[nodiscard]] Ending ending() const override {
    const bool is_curve = std::ssize(learnt()) == weights.size();
    return is_curve && weights.size() > 1 && here_.loss > 0 && here_.gradient.isZero(0) ? Ending::stalled
                                                                                        : Ending::converged;
  }

  void archive(Archive& state) override {
    std::size_t lessons = memory_.size();
    state(here_.loss, here_.penalised, lessons);
    for (Vector* vector : {&weights, &here_.gradient}) archive_vector(state, *vector);
    memory_.resize(std::min(lessons, remembered));
    for (auto& [step, change, curvature] : memory_) {
      state(curvature);
      for (Vector* vector : {&step, &change}) archive_vector(state, *vector);
    }
  }

 private:
  static constexpr std::size_t remembered = 20;

  struct Point {
    double loss = 0;
    double penalised = 0;
    Vector gradient;
  };
  struct Lesson {
    Vector step;
    Vector change;  // of the gradient
    double curvature;
  };

  static std::string gradient_variable(std::size_t n) { return "tally:gradient" + std::to_string(n); }

  Point evaluate(const Vector& at) {
    give_weights(at, *pass_);
    pass_->run(pass_.ports(), problem.pieces);
    Point point{.gradient = Vector(at.size())};
    const double rows = pass_.take_means({&point.loss, 1});
    const Vector zeros = Vector::Zero(at.size());
    for (std::size_t n = 0; n < learnt().size(); ++n) {
      const std::size_t slot = pass_->slot(gradient_variable(n));
      pass_->read(slot, part(point.gradient, n));
      pass_->write(slot, part(zeros, n));
    }
    point.gradient = point.gradient / rows + decays.cwiseProduct(at);
    point.penalised = point.loss + decays.dot(at.cwiseAbs2()) / 2;
    return point;
  }

  /// The two-loop recursion: minus the gradient, times the inverse Hessian that the remembered steps suggest.
  [[nodiscard]] Vector direction() const {
    Vector d = -here_.gradient;
    if (memory_.empty()) return d / std::max(1.0, d.norm());
    std::vector<double> shares;
    for (const Lesson& lesson : std::views::reverse(memory_))
      d -= shares.emplace_back(lesson.step.dot(d) / lesson.curvature) * lesson.change;
    d *= memory_.back().curvature / memory_.back().change.squaredNorm();
    for (const Lesson& lesson : memory_) {
      d += (shares.back() - lesson.change.dot(d) / lesson.curvature) * lesson.step;
      shares.pop_back();
    }
    return d;
  }

  /// Moves along `d`, unless no step there lowers the loss.
  bool search(const Vector& d) {
    constexpr int most_trials = 40;
    const double slope = here_.gradient.dot(d);
    double too_short = 0;
    double too_long = std::numeric_limits<double>::infinity();
    Point best;
    for (int trial = 0; trial < most_trials && slope < 0; ++trial) {
      const double length = std::isinf(too_long) ? std::max(1.0, 2 * too_short) : (too_short + too_long) / 2;
      const Point point = evaluate(weights + length * d);
      if (!(point.penalised < here_.penalised + 1e-4 * length * slope) || !point.gradient.allFinite()) {
        too_long = length;
        continue;
      }
      too_short = length;
      best = point;
      if (point.gradient.dot(d) >= 0.9 * slope) break;
    }
    if (too_short == 0) return false;

    Lesson lesson{too_short * d, best.gradient - here_.gradient, 0};
    lesson.curvature = lesson.step.dot(lesson.change);
    weights += lesson.step;
    here_ = std::move(best);
    if (lesson.curvature > 0) memory_.push_back(std::move(lesson));
    if (memory_.size() > remembered) memory_.pop_front();
    return true;
  }

  Program program_;
  Pass pass_;
  Point here_;
  std::deque<Lesson> memory_;
};

}  // namespace

std::unique_ptr<Stepper> make_lbfgs(const Problem& problem, const Lbfgs& settings) {
  return std::make_unique<LimitedMemoryBfgs>(problem, settings.decay);
}

}  // namespace weft
