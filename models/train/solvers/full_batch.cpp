#include "weft/models/train/solvers/full_batch.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace weft {

FullBatch::FullBatch(const Problem& given, double decay) : Stepper(given.objective.weights), problem(given) {
  if (decay < 0 || !std::isfinite(decay))
    throw SettingError("decay", fmt::format("'decay' must be at least 0, not {}", decay));
  const Stage& stage = problem.stage;
  if (stage.window != 0 || stage.clip || stage.schedule != Schedule::constant || stage.batches_per_epoch != 0) {
    throw Error("this optimiser takes all rows at once and finds its own steps, so it has no window, clip or schedule");
  }
  for (const Value& weight : learnt()) firsts_.push_back(firsts_.back() + weight.width());
  weights.resize(static_cast<Eigen::Index>(firsts_.back()));

  decays.resize(weights.size());
  const std::vector<bool> is_constant = constants_beside_net(learnt());
  for (std::size_t n = 0; n < learnt().size(); ++n) std::ranges::fill(part(decays, n), is_constant[n] ? 0 : decay);
}

void FullBatch::read(std::size_t learnt, std::span<double> values) const {
  std::ranges::copy(part(weights, learnt), values.begin());
}

void FullBatch::archive_vector(Archive& state, Vector& vector) const {
  vector.conservativeResize(weights.size());
  state.fixed({vector.data(), firsts_.back()});
}

void FullBatch::take_weights(const Executor& executor) {
  for (std::size_t n = 0; n < learnt().size(); ++n) executor.read(executor.slot(learnt()[n].name()), part(weights, n));
}

void FullBatch::give_weights(const Vector& values, Executor& executor) const {
  for (std::size_t n = 0; n < learnt().size(); ++n) {
    if (const auto slot = executor.find_slot(learnt()[n].name())) executor.write(*slot, part(values, n));
  }
}

double FullBatch::resolution() const {
  return problem.objective.graph.options().precision == Precision::float32 ? 1e-6 : 1e-10;
}

}  // namespace weft
