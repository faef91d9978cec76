#pragma once

#include "weft/models/inverse/invert.hpp"

namespace weft {

/// The model files that `invert` trains.
class InverseRecipe {
 public:
  /// Kinds of forward model. The first two are fitted by Levenberg-Marquardt with the evidence, which is best for
  /// smooth responses and for few or noisy rows.
  enum class Family : std::uint8_t { deep, waves, smooth, loaded };

  InverseRecipe(const Table& table, InvertOptions options);

  /// What it has made of the columns.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// Those that suit the size of the problem.
  [[nodiscard]] std::vector<Family> families() const;
  /// A forward model alone, trained briefly.
  [[nodiscard]] std::string trial(Family family) const;
  /// `error` is the root mean square of that family's scaled errors. A draft only has to show where an inverse goes.
  [[nodiscard]] std::string whole(Family family, double error, bool is_draft) const;

 private:
  struct Parts;
  void survey(const Feature& feature);
  [[nodiscard]] std::string head(std::size_t members) const;
  [[nodiscard]] std::size_t weights_of(Family family) const;
  [[nodiscard]] std::size_t proposals() const;
  [[nodiscard]] std::string adam(double steps, std::size_t weights, double rate) const;
  [[nodiscard]] std::string rules() const;
  void add_forward(Parts& parts, const std::string& name, Family family, double effort) const;
  void add_density(Parts& parts) const;

  const Table& table_;
  InvertOptions options_;
  Group design_;
  Group response_;
  std::size_t units_;
  std::vector<std::string> logarithmic_;
  std::vector<std::string> notes_;
};

}  // namespace weft
