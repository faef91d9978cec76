// A stage of L-BFGS: the loss and its gradient over all rows.

#include "weft/models/core/numerics/bfgs.hpp"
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

  [[nodiscard]] PlannedProgram step() const override { return {program_, plan()}; }
  void compile(const ExecutorOptions& options) override { pass_ = Pass(program_, plan(), problem.data, options); }

  [[nodiscard]] std::unique_ptr<Stepper> for_cohort(const Loader& load) const override {
    auto copy = std::make_unique<LimitedMemoryBfgs>(*this);
    load(*copy->pass_);
    copy->take_weights(*copy->pass_);
    copy->search_ = Bfgs(copy->weights);
    return copy;
  }

  bool run_epoch(std::size_t epoch, std::span<double> losses) override {
    if (epoch == 0) evaluate_trial();
    losses[0] = loss();
    Bfgs::Status status = Bfgs::Status::searching;
    while (status == Bfgs::Status::searching) status = evaluate_trial();
    weights = search_.best().position;
    return status == Bfgs::Status::stepped;
  }

  /// A slope of exactly zero is that of a plateau; at a minimum that is no perfect fit, rounding leaves a little.
  [[nodiscard]] Ending ending() const override {
    const bool is_curve = std::ssize(learnt()) == weights.size();
    return is_curve && weights.size() > 1 && loss() > 0 && search_.best().gradient.isZero(0) ? Ending::stalled
                                                                                             : Ending::converged;
  }

  void archive(Archive& state) override {
    state(search_);
    weights = search_.best().position;
  }

 private:
  static std::string gradient_variable(std::size_t n) { return "tally:gradient" + std::to_string(n); }

  [[nodiscard]] double penalty(const Vector& at) const { return decays.dot(at.cwiseAbs2()) / 2; }
  [[nodiscard]] double loss() const { return search_.best().value - penalty(search_.best().position); }

  Bfgs::Status evaluate_trial() {
    const Vector& at = search_.trial();
    give_weights(at, *pass_);
    pass_->run(pass_.ports(), problem.pieces);
    double mean = 0;
    const double rows = pass_.take_means({&mean, 1});
    Vector total(at.size());
    const Vector zeros = Vector::Zero(at.size());
    for (std::size_t n = 0; n < learnt().size(); ++n) {
      const std::size_t slot = pass_->slot(gradient_variable(n));
      pass_->read(slot, part(total, n));
      pass_->write(slot, part(zeros, n));
    }
    return search_.tell(mean + penalty(at), total / rows + decays.cwiseProduct(at));
  }

  Program program_;
  Pass pass_;
  Bfgs search_;
};

}  // namespace

std::unique_ptr<Stepper> make_lbfgs(const Problem& problem, const Lbfgs& settings) {
  return std::make_unique<LimitedMemoryBfgs>(problem, settings.decay);
}

}  // namespace weft
