#pragma once

#include "weft/models/workflows/invert/invert.hpp"

namespace weft {

/// The models that `invert` trains.
class InverseRecipe {
 public:
  /// Kinds of forward model. The first two are fitted by Levenberg-Marquardt with the evidence, which is best for
  /// smooth responses and for few or noisy rows.
  enum class Family : std::uint8_t { deep, waves, smooth, loaded };

  /// `table` has design numbers.
  InverseRecipe(const Table& table, InvertOptions options);

  /// What it has made of the columns.
  [[nodiscard]] std::vector<std::string> notes() const;
  /// Those that suit the size of the problem.
  [[nodiscard]] std::vector<Family> families() const;
  /// A forward model alone, trained briefly.
  [[nodiscard]] ModelSpec trial(Family family) const;
  /// A draft only has to show where an inverse goes. `margin` is as in `DesignSpace`, and has no part in training.
  [[nodiscard]] ModelSpec whole(Family family, bool is_draft, double margin = 0) const;
  /// What counts as reached, beside a forward model with this margin.
  static double tolerance_for(double margin);

 private:
  void survey(const Feature& feature);
  [[nodiscard]] ModelSpec without_nets(std::size_t members) const;
  [[nodiscard]] std::size_t weights_of(Family family) const;
  [[nodiscard]] std::size_t proposals() const;
  [[nodiscard]] StageSpec adam_stage(const std::string& net, const std::string& loss, double steps, std::size_t weights,
                                     double rate) const;
  [[nodiscard]] DesignSpec rules() const;
  void add_forward(ModelSpec& spec, const std::string& name, Family family, double effort) const;
  void add_density(ModelSpec& spec) const;

  const Table& table_;
  InvertOptions options_;
  Group design_;
  Group response_;
  std::size_t units_;
  std::vector<std::string> logarithmic_;
  std::vector<std::string> stepped_;  // the columns that keep to their few values
};

}  // namespace weft
