// A stage of Levenberg-Marquardt: its penalties, its scaling and its standard errors.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/graph/transform/autodiff.hpp"
#include "weft/models/core/numerics/marquardt.hpp"
#include "weft/models/train/solvers/evidence.hpp"
#include "weft/models/train/solvers/full_batch.hpp"
#include "weft/models/train/solvers/normal_equations.hpp"
#include "weft/models/train/solvers/residuals.hpp"
#include "weft/models/train/solvers/solvers.hpp"
#include "weft/models/train/solvers/standard_errors.hpp"

namespace weft {
namespace {

using Matrix = Eigen::MatrixXd;

class DampedLeastSquares final : public FullBatch {
 public:
  DampedLeastSquares(const Problem& given, const LevenbergMarquardt& settings, const Value& residuals)
      : FullBatch(given, settings.decay),
        prior_(settings.prior.value_or(std::numeric_limits<double>::infinity())),
        residuals_per_row_(static_cast<double>(residuals.width())),
        fits_a_curve_(std::ssize(learnt()) == weights.size() && !settings.evidence),
        equations_(given, residuals),
        steps_(first_damping, resolution()) {
    if (!(prior_ > 0)) throw SettingError("prior", "'prior' must be positive");
    if (settings.evidence) evidence_.emplace(residuals, learnt());

    // The prior and the evidence expect weights near 0. A vector of constants, such as a net's starting state, is taken
    // to be such.
    has_prior_.resize(weights.size());
    const std::vector<bool> is_constant = constants_beside_net(learnt());
    for (std::size_t n = 0; n < learnt().size(); ++n)
      std::ranges::fill(part(has_prior_, n), is_constant[n] && learnt()[n].width() == 1 ? 0 : 1);
  }

  [[nodiscard]] PlannedProgram step() const override { return {{.updates = problem.objective.loss.updates()}, plan()}; }

  void compile(const ExecutorOptions& options) override {
    loss_pass_ = Pass(step().program, plan(), problem.data, options);
    equations_.compile(options);
  }

  [[nodiscard]] std::unique_ptr<Stepper> for_cohort(const Loader& load) const override {
    auto copy = std::make_unique<DampedLeastSquares>(*this);
    load(*copy->loss_pass_);
    load(copy->equations_.jacobian());
    copy->take_weights(*copy->loss_pass_);
    return copy;
  }

  bool run_epoch(std::size_t epoch, std::span<double> losses) override {
    if (epoch == 0) sse_ = sum_of_squares(weights);
    linearise();
    losses[0] = curvature().diagonal().allFinite() ? sse_ / rows_ : std::nan("");
    if (!std::isfinite(losses[0])) return false;

    // Each parameter of a curve has its own units, so it is damped by its largest curvature so far (More 1978). The
    // weights of a net are all alike, and that would let those of a saturated unit fly off.
    const Vector diagonal = curvature().diagonal();
    if (epoch == 0)
      scale_ = fits_a_curve_ ? Vector((diagonal.array() > 0).select(diagonal, 1))
                             : Vector::Constant(weights.size(), std::max(diagonal.maxCoeff(), 1e-30));
    if (fits_a_curve_) scale_ = scale_.cwiseMax(diagonal);

    // The evidence means little until the fit has taken shape.
    constexpr std::size_t first_update = 8;
    constexpr std::size_t epochs_between = 4;
    const bool reweighs = evidence_ && (stalled_ || (epoch >= first_update && epoch % epochs_between == 0));
    if (evidence_ && reweighs) evidence_->update(curvature(), has_prior_, weights, sse_, rows_ * residuals_per_row_);
    stalled_ = !take_step(evidence_ ? evidence_->penalties(has_prior_) : Vector::Zero(weights.size()));
    return !stalled_ || (evidence_ && !reweighs);
  }

  void archive(Archive& state) override {
    state(sse_, rows_, steps_, stalled_);
    for (Vector* vector : {&weights, &scale_}) archive_vector(state, *vector);
    if (evidence_) state(*evidence_);
  }

  [[nodiscard]] Ending ending() const override {
    // The squared change of the fit if a constant were doubled, or moved by 1.
    const Vector effect = curvature().diagonal().cwiseProduct(weights.cwiseAbs2().cwiseMax(1));
    const bool is_blind = fits_a_curve_ && effect.minCoeff() < std::pow(resolution(), 2) * sse_;
    return is_blind ? Ending::stalled : Ending::converged;
  }

  void describe(Outcome& outcome) override {
    const double freedom = rows_ * residuals_per_row_ - static_cast<double>(weights.size());
    if (!fits_a_curve_ || !decays.isZero(0) || std::isfinite(prior_) || freedom < 1) return;
    give_weights(weights, equations_.jacobian());
    const std::vector<Matrix> rows = equations_.rows(sums_);
    // If the others can stand in for a parameter down to rounding, the data does not determine it.
    const StandardErrors errors(curvature(), rows, problem.pieces, sse_ / freedom, resolution() < 1e-8 ? 1e14 : 1e5);
    for (std::size_t n = 0; n < learnt().size(); ++n)
      outcome.standard_errors[learnt()[n].name()] = errors.of_weight[static_cast<Eigen::Index>(n)];
    outcome.has_serial_residuals = errors.are_serial;
  }

 private:
  [[nodiscard]] Eigen::Block<const Matrix> curvature() const {
    return sums_.topLeftCorner(weights.size(), weights.size());
  }

  double sum_of_squares(const Vector& at) {
    give_weights(at, *loss_pass_);
    loss_pass_->run(loss_pass_.ports(), problem.pieces);
    double mean = 0;
    rows_ = loss_pass_.take_means({&mean, 1});
    return mean * rows_;
  }

  void linearise() {
    give_weights(weights, equations_.jacobian());
    equations_.accumulate(sums_);
  }

  /// Raises the damping until a step lowers SSE + sum(penalty * w^2). Returns false if none does.
  bool take_step(Vector penalty) {
    penalty += rows_ / 2 * decays + sse_ / (rows_ * residuals_per_row_) / (prior_ * prior_) * has_prior_;
    const auto penalised = [&](double sse, const Vector& at) { return sse + penalty.dot(at.cwiseAbs2()); };
    const double before = penalised(sse_, weights);
    const Vector gradient = sums_.row(weights.size()).head(weights.size()).transpose() + penalty.cwiseProduct(weights);

    while (const std::optional<Vector> change = steps_.propose(curvature(), penalty, scale_, gradient)) {
      const Vector trial = weights + *change;
      const double trial_sse = sum_of_squares(trial);
      const MarquardtSteps::Verdict verdict = steps_.judge(before, penalised(trial_sse, trial));
      if (verdict == MarquardtSteps::Verdict::converged) break;
      if (verdict == MarquardtSteps::Verdict::rejected) continue;
      weights = trial;
      sse_ = trial_sse;
      return true;
    }
    return false;
  }

  static constexpr double first_damping = 1e-3;

  double prior_;
  double residuals_per_row_;
  bool fits_a_curve_;
  NormalEquations equations_;
  MarquardtSteps steps_;
  Pass loss_pass_;
  std::optional<Evidence> evidence_;

  Matrix sums_;
  Vector has_prior_;  // 1 or 0 for each weight
  Vector scale_;
  double sse_ = 0;
  double rows_ = 1;
  bool stalled_ = false;
};

}  // namespace

std::unique_ptr<Stepper> make_levenberg_marquardt(const Problem& problem, const LevenbergMarquardt& settings) {
  const auto& [graph, loss, monitor, weights] = problem.objective;
  double count = 0;
  for (const Value& weight : weights) count += static_cast<double>(weight.width());
  constexpr double matrices = 4;
  if (const double bytes = matrices * count * count * sizeof(double); bytes > limits::least_squares_bytes) {
    throw Error(fmt::format("Levenberg-Marquardt would need {:.1f} GiB for {} weights, and may use {}", bytes / 0x1p30,
                            count, limits::least_squares_bytes >> 30),
                {}, R"(use optimizer = "lbfgs" or "adam")");
  }
  return std::make_unique<DampedLeastSquares>(problem, settings, residuals_of(loss.terms, weights));
}

}  // namespace weft
