#pragma once

#include "weft/models/spec/names.hpp"

namespace weft {

/// A `[discrete.NET]` table. In a loss the net stands for each of its copies in turn; anywhere else, for the copy whose
/// outcome the judge finds nearest to the net's input.
class DiscreteAction {
 public:
  /// Takes the net's place in `names`.
  DiscreteAction(const Text& net_name, const DiscreteSpec& spec, Names& names, const Model& model);
  DiscreteAction(const DiscreteAction&) = delete;
  DiscreteAction& operator=(const DiscreteAction&) = delete;
  ~DiscreteAction() = default;

  /// The mean of the copies' losses. A loss that reads the measured action trains each copy on its own rows instead.
  Value loss(const ExpressionSpec& expression);

 private:
  Value call(const Value& wanted);

  Names& names_;
  Group action_;
  std::size_t element_ = 0;
  std::vector<double> values_;  // in the user's units
  std::vector<Net> copies_;
  Net::Body judge_;
  std::optional<std::size_t> turn_;
  bool was_called_ = false;
};

}  // namespace weft
