#pragma once

#include "weft/models/core/model.hpp"

namespace weft {

/// What can tell the outcome of an action, the most trustworthy first.
enum class Witness : std::uint8_t { plant, judge, forward };
inline constexpr std::array witnesses{Witness::plant, Witness::judge, Witness::forward};

bool has_witness(const Inversion& inversion, Witness witness);
/// Refuses a model that is no inverse, or has no witness.
Witness best_witness(const Model& model);
/// As in "by the plant".
const char* to_string(Witness witness);

/// The outcomes of `actions`. Both are in the user's units, a row after another. `rows` of `table` give whatever else
/// a forward model reads. An action for which the plant fails tells nothing of its target, so it is given the mean
/// outcome of the others.
std::vector<double> outcomes_of(const Model& model, Witness witness, const std::vector<double>& actions,
                                const Table& table = {}, const Rows& rows = {});

/// For each element of `response`, in scaled units: 1, or less if the bulk of `rows` has a smaller standard deviation.
/// So a few wild rows cannot make every error look small.
std::vector<double> spreads_of(const Group& response, const std::vector<double>& rows);
/// For each row of an inverse's responses, the root mean square of the differences between `a` and `b`, in spreads.
std::vector<double> misses_between(const Model& model, const std::vector<double>& a, const std::vector<double>& b);

/// How near designs come to the responses that were wanted of them.
struct Attainment {
  Attainment(const Model& model, const std::vector<double>& designs, const std::vector<double>& wanted);

  Witness witness;
  /// NaN where the plant fails.
  std::vector<double> achieved;
  /// For each design, its miss on the plant. Without one, the worst that the models allow: the greater of their misses,
  /// plus the forward model's margin.
  std::vector<double> misses;
};

/// Whether only a plant could show that a target is reached, since the forward model's own error is too large.
bool is_too_rough(const Model& model);

}  // namespace weft
