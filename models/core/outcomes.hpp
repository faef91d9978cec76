#pragma once

#include "weft/models/core/model.hpp"

namespace weft {

/// What can tell the outcome of an action, the most trustworthy first.
enum class OutcomeSource : std::uint8_t { plant, judge, forward };
inline constexpr std::array outcome_sources{OutcomeSource::plant, OutcomeSource::judge, OutcomeSource::forward};

bool has_source(const Inversion& inversion, OutcomeSource source);
/// Refuses a model that is no inverse, or has no source.
OutcomeSource best_source(const Model& model);
/// As in "by the plant".
const char* to_string(OutcomeSource source);

/// The outcomes of `actions`. Both are in the user's units, a row after another. `rows` of `table` give whatever else
/// a forward model reads. An action for which the plant fails tells nothing of its target, so it is given the mean
/// outcome of the others.
std::vector<double> outcomes_of(const Model& model, OutcomeSource source, const std::vector<double>& actions,
                                const Table& table = {}, const Rows& rows = {});

/// For each element of `response`, in scaled units: 1, or less if the bulk of `rows` has a smaller standard deviation.
/// So a few wild rows cannot make every error look small.
std::vector<double> spreads_of(const Group& response, const std::vector<double>& rows);
/// For each row of an inverse's responses, the root mean square of the differences between `a` and `b`, in spreads.
std::vector<double> misses_between(const Model& model, const std::vector<double>& a, const std::vector<double>& b);

/// How near designs come to the responses that were wanted of them.
struct Attainment {
  Attainment(const Model& model, const std::vector<double>& designs, const std::vector<double>& wanted);

  OutcomeSource source;
  /// NaN where the plant fails.
  std::vector<double> achieved;
  /// For each design, its miss on the plant. Without one, the worst that the models allow: the greater of their misses,
  /// plus the forward model's margin.
  std::vector<double> misses;
};

/// Whether only a plant could show that a target is reached, since the forward model's own error is too large.
bool is_too_rough(const Model& model);

}  // namespace weft
