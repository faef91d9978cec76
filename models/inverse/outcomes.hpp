#pragma once

#include "weft/models/model/model.hpp"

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
/// a forward model reads.
std::vector<double> outcomes_of(const Model& model, Witness witness, const std::vector<double>& actions,
                                const Table& table = {}, const Rows& rows = {});

/// How near designs come to the responses that were wanted of them.
struct Attainment {
  Attainment(const Model& model, const std::vector<double>& designs, const std::vector<double>& wanted);

  Witness witness;
  std::vector<double> achieved;
  /// For each design, the root mean square of its scaled errors.
  std::vector<double> misses;
};

}  // namespace weft
