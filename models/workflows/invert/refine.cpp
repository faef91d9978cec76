#include "weft/models/workflows/invert/refine.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "weft/graph/runtime/evaluate.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/graph/transform/members.hpp"
#include "weft/models/core/numerics/bfgs.hpp"
#include "weft/models/core/outcomes.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/spec/proposals.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;
using Row = std::span<const double>;
using Eigen::ArrayXd;

Row row_of(const Numbers& rows, std::size_t row, std::size_t width) { return Row(rows).subspan(row * width, width); }
Eigen::Map<const ArrayXd> as_array(Row numbers) { return {numbers.data(), std::ssize(numbers)}; }
void append(Numbers& rows, Row row) { rows.insert(rows.end(), row.begin(), row.end()); }

const DesignSpace& space_of(const Model& model) {
  if (model.inversion && model.inversion->space) return *model.inversion->space;
  throw Error("this model has no space of designs to search", {},
              "`weft invert` makes one, as does a [design.NET] table");
}

class Refiner {
 public:
  Refiner(const Model& model, std::size_t designs)
      : model_(model.with_members(std::array{model.best_member()})),
        space_(space_of(model)),
        inversion_(model_.inversion.value_or(Inversion())),
        response_(model_.group(inversion_.outcome)),
        width_(space_.low.size()),
        designs_(designs),
        starts_(std::min(8 * designs, space_.samples.size() / width_) + 1),
        centre_(as_array(space_.centre_and_reach().first)),
        reach_(as_array(space_.centre_and_reach().second)),
        sample_responses_(response_.scaled(outcomes_of(model_, OutcomeSource::forward, space_.samples))) {
    const Value design = model_.graph.input(inversion_.action, width_, Precision::float64);
    const Value wanted = scaled_input(response_, model_.graph);
    const Value loss = distance(inversion_.forward, wanted) + inversion_.penalty;
    const Value admitted = space_.admit(design, inversion_.feasible);
    const Value error = mse(substitute(inversion_.forward, admitted), wanted);
    // The search has found where the forward model errs in its favour, so the judge has half the say in the ranking.
    const Value judge = inversion_.judge.empty() ? inversion_.forward : inversion_.judge;
    const Value admitted_loss = substitute(inversion_.penalty, admitted) +
                                distance(substitute(inversion_.forward, admitted), wanted) / 2 +
                                distance(substitute(judge, admitted), wanted) / 2;
    const Plan plan{.batch = 64, .ragged = true};
    descend_ = make_executor({.outputs = {loss, grad(loss, design)}}, plan, {.threads = 1});
    admit_ = make_executor({.outputs = {admitted, admitted_loss, sqrt(error)}}, plan, {.threads = 1});
  }

  /// How many targets to search for at once, so that their matrices stay in cache.
  [[nodiscard]] std::size_t targets_at_once() const {
    return std::clamp<std::size_t>(65'536 / (starts_ * width_ * width_), 1, 32);
  }

  /// For each target, its designs one after another, the best first.
  [[nodiscard]] std::vector<Numbers> operator()(Row wanted, Row proposed) const {
    Data data;
    Numbers& designs = data.inputs[inversion_.action];
    for (std::size_t target = 0; target < proposed.size() / width_; ++target) {
      const Row own = wanted.subspan(target * response_.width(), response_.width());
      append(designs, proposed.subspan(target * width_, width_));
      add_starts(response_.scaled({own.begin(), own.end()}), designs);
      for (std::size_t start = 0; start < starts_; ++start) append(data.inputs[response_.name], own);
    }

    // Half of the starts may first move between the values of a choice.
    if (!space_.choices.empty()) {
      search(data, true);
      designs = run(*admit_->clone(), data, {width_, 1, 1})[0];
    }
    search(data, false);
    const std::vector<Numbers> found = run(*admit_->clone(), data, {width_, 1, 1});
    std::vector<Numbers> results;
    for (std::size_t first = 0; first < found[1].size(); first += starts_) results.push_back(distinct(found, first));
    return results;
  }

 private:
  [[nodiscard]] auto is_logarithmic() const { return as_array(space_.logarithmic) > 0; }
  [[nodiscard]] ArrayXd warped(Row design) const {
    return is_logarithmic().select(as_array(design).log(), as_array(design));
  }

  /// The samples whose responses are nearest.
  void add_starts(Row wanted, Numbers& designs) const {
    std::vector<std::pair<double, std::size_t>> ranked;
    for (std::size_t n = 0; n < space_.samples.size() / width_; ++n) {
      ranked.emplace_back((as_array(row_of(sample_responses_, n, wanted.size())) - as_array(wanted)).square().sum(), n);
    }
    std::ranges::sort(ranked);
    for (std::size_t n = 0; n + 1 < starts_; ++n) append(designs, row_of(space_.samples, ranked[n].second, width_));
  }

  [[nodiscard]] std::vector<Numbers> run(Executor& executor, const Data& data,
                                         const std::vector<std::size_t>& widths) const {
    const std::size_t rows = data.inputs.at(inversion_.action).size() / width_;
    std::vector<Numbers> results;
    Ports ports = executor.bind(data);
    for (const std::size_t width : widths) ports.outputs.push_back(results.emplace_back(rows * width).data());
    executor.run(ports, Order::natural(rows, {}));
    return results;
  }

  /// It searches over angles z, with design = centre + reach sin(z), which keeps to the bounds and yet can reach them.
  void search(Data& data, bool relaxes_choices) const {
    constexpr int steps = 80;
    constexpr double longest_step = 0.3;
    Numbers& designs = data.inputs[inversion_.action];
    const ArrayXd held_reach = reach_ * as_array(space_.continuous());
    const auto reach_of = [&](std::size_t row) -> const ArrayXd& {
      return relaxes_choices && row % starts_ % 2 == 1 ? reach_ : held_reach;
    };
    const auto move = [&](std::size_t row, const Eigen::VectorXd& angles) {
      Eigen::Map<ArrayXd> design(&designs[row * width_], centre_.size());
      const ArrayXd position = centre_ + reach_ * angles.array().sin();
      design = (reach_of(row) > 0).select(is_logarithmic().select(position.exp(), position), design);
    };

    std::vector<Bfgs> searches;
    for (std::size_t row = 0; row < designs.size() / width_; ++row) {
      constexpr double inside = 0.9999;  // on a bound itself there would be no gradient
      const ArrayXd sines = (reach_ > 0).select((warped(row_of(designs, row, width_)) - centre_) / reach_, 0);
      searches.emplace_back(sines.max(-inside).min(inside).asin().matrix(), longest_step);
    }
    const std::unique_ptr<Executor> executor = descend_->clone();
    for (int step = 0; step < steps; ++step) {
      for (std::size_t row = 0; row < searches.size(); ++row) move(row, searches[row].trial());
      const std::vector<Numbers> results = run(*executor, data, {1, width_});
      for (std::size_t row = 0; row < searches.size(); ++row) {
        const auto stretch = is_logarithmic().select(as_array(row_of(designs, row, width_)), 1);
        searches[row].tell(results[0][row], stretch * as_array(row_of(results[1], row, width_)) * reach_of(row) *
                                                searches[row].trial().array().cos());
      }
    }
    for (std::size_t row = 0; row < searches.size(); ++row) move(row, searches[row].best().position);
  }

  /// Two designs are distinct if some element differs by a tenth of its range, or a choice does.
  [[nodiscard]] Numbers distinct(const std::vector<Numbers>& found, std::size_t first) const {
    std::vector<std::size_t> rows(starts_);
    std::iota(rows.begin(), rows.end(), first);
    std::ranges::stable_sort(rows, {},
                             [&](std::size_t row) { return std::isnan(found[1][row]) ? HUGE_VAL : found[1][row]; });
    const ArrayXd nearest = 0.2 * reach_ * as_array(space_.continuous());
    Numbers kept;
    for (const std::size_t row : rows) {
      const Row design = row_of(found[0], row, width_);
      bool is_new = kept.empty() || (kept.size() < designs_ * width_ && found[2][row] <= space_.tolerance);
      for (std::size_t n = 0; n < kept.size() / width_; ++n)
        is_new = is_new && ((warped(row_of(kept, n, width_)) - warped(design)).abs() > nearest).any();
      if (is_new) append(kept, design);
    }
    return kept;
  }

  Model model_;
  const DesignSpace& space_;
  Inversion inversion_;
  const Group& response_;
  std::size_t width_;
  std::size_t designs_;
  std::size_t starts_;
  ArrayXd centre_;
  ArrayXd reach_;
  Numbers sample_responses_;  // scaled
  std::unique_ptr<Executor> descend_;
  std::unique_ptr<Executor> admit_;
};

/// Of the designs for each target, those that reach it, or all if none does.
std::vector<std::size_t> worth_giving(const Numbers& targets, const Numbers& reached) {
  std::set<double> met;
  for (std::size_t n = 0; n < targets.size(); ++n) {
    if (reached[n] != 0) met.insert(targets[n]);
  }
  std::vector<std::size_t> kept;
  for (std::size_t n = 0; n < targets.size(); ++n) {
    if (reached[n] != 0 || !met.contains(targets[n])) kept.push_back(n);
  }
  return kept;
}

}  // namespace

Table refine(const Model& model, const Table& targets, const RefineOptions& options) {
  if (options.designs == 0 || options.designs > 100) throw Error("from 1 to 100 designs can be asked for");
  const DesignSpace& space = space_of(model);
  const Inversion inversion = model.inversion.value_or(Inversion());
  const Group& design = model.group(inversion.action);
  Group response = model.group(inversion.outcome);
  const std::vector<std::size_t> rows = Rows::all(targets, {}).rows;
  const Numbers wanted = response.read(targets.with_missing(model.markers), rows);
  const Numbers proposed = design.read(predict(model, targets), rows);

  std::vector<Numbers> found(rows.size());
  for (const std::size_t row : rows) append(found[row], row_of(proposed, row, design.width()));
  if (options.searches) {
    const Refiner refiner(model, options.designs);
    const std::size_t part = refiner.targets_at_once();
    parallel_for((rows.size() + part - 1) / part, options.threads, [&](std::size_t n) {
      const std::size_t count = std::min(part, rows.size() - n * part);
      const auto own = [&](const Numbers& all_rows, std::size_t width) {
        return Row(all_rows).subspan(n * part * width, count * width);
      };
      std::ranges::move(refiner(own(wanted, response.width()), own(proposed, design.width())), &found[n * part]);
    });
  }

  Numbers numbers;
  Numbers designs;
  Numbers asked;
  for (const std::size_t row : rows) {
    append(designs, found[row]);
    for (; numbers.size() < designs.size() / design.width(); numbers.push_back(static_cast<double>(row + 1)))
      append(asked, row_of(wanted, row, response.width()));
  }
  Attainment attainment(model, designs, asked);
  for (double& miss : attainment.misses) miss = miss <= space.tolerance ? 1 : 0;
  for (Feature& feature : response.features) feature.name += "_achieved";

  const Table numbered({{"row", numbers}});
  const std::vector<std::size_t> in_order = Rows::all(numbered, {}).rows;
  Table result = options.designs > 1 ? numbered : Table();
  design.write(designs, in_order, result);
  response.write(attainment.achieved, in_order, result);
  result.add({"reached", attainment.misses});
  return result.only(worth_giving(numbers, attainment.misses));
}

}  // namespace weft
