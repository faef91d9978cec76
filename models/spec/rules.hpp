#pragma once

#include "weft/models/core/model.hpp"
#include "weft/models/core/space.hpp"
#include "weft/ops/net.hpp"

namespace weft {

/// What is asked of a design beside its response. It all works on designs in the user's units.
class DesignRules {
 public:
  /// Designs stay within the range of `designs`, the training rows of `group`.
  DesignRules(Group group, std::vector<double> designs);

  void bound(const std::string& column, double low, double high);
  /// The only values that a column of numbers, or of labels, may take.
  void limit(const std::string& column, const std::vector<double>& values);
  void limit(const std::string& column, const std::vector<std::string>& labels);

  /// Constraints and costs are built on this value, in a float64 graph of its own.
  [[nodiscard]] const Value& design() const { return design_; }
  /// `comparison` is an inequality.
  void require(const Value& comparison);
  /// Among designs that meet a target, the one of least `cost` is taken.
  void prefer(const Value& cost);

  /// Gives `inversion` its space, its test of feasibility and its penalty, in `graph`. Refuses rules that no design
  /// meets.
  void impose(Inversion& inversion, Graph graph) const;

 private:
  [[nodiscard]] std::pair<const Feature&, std::size_t> find(const std::string& column) const;
  void set_choice(DesignSpace::Choice choice);
  void check(const Value& value) const;
  [[nodiscard]] std::vector<double> at(const Value& value, const std::vector<double>& designs) const;
  [[nodiscard]] Value standardised(const Value& value) const;
  [[nodiscard]] std::vector<double> drawn_near_data() const;
  [[nodiscard]] std::vector<double> admitted_with_random(std::vector<double> designs) const;

  Group group_;
  std::vector<double> designs_;
  Value design_;
  DesignSpace space_;
  Values constraints_;
  Value cost_;
};

}  // namespace weft
