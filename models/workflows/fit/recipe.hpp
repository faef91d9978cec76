#pragma once

#include "weft/models/workflows/fit/survey.hpp"

namespace weft {

/// A model with its data and its groups of columns, and no nets yet.
ModelSpec spec_of_data(const Survey& survey, const FitOptions& options);
/// The groups that a net is called on.
std::string net_arguments(const Survey& survey);

/// The model that `fit` trains on a table: a few small nets of different kinds, each with one member for each
/// fold.
class Recipe {
 public:
  /// The linear net alone, with this penalty on its weights.
  Recipe(const Survey& survey, const FitOptions& options, double linear_decay);

  void add_nonlinear_nets();

  /// An expression for each net's prediction. The first is the linear baseline.
  [[nodiscard]] const std::vector<std::string>& predictions() const { return predictions_; }
  /// Their sum, each times its share.
  [[nodiscard]] std::string blend(const std::vector<double>& shares) const;
  /// It predicts that blend.
  [[nodiscard]] ModelSpec spec(const std::vector<double>& shares) const;

 private:
  struct Layer {
    std::size_t width;
    const char* activation;
  };

  void add_linear(double decay);
  void add_smooth(const std::string& name, const std::vector<Layer>& layers, std::size_t iterations);
  void add_rectified();
  /// `bins` of 0 reads the inputs as they are.
  void add_net(const std::string& name, std::size_t bins, const std::vector<Layer>& layers);
  void add_stage(const std::string& name, bool by_least_squares, StageSpec stage);
  [[nodiscard]] Equations ramps(std::size_t bins) const;
  [[nodiscard]] std::size_t width_of_input(std::size_t bins) const;

  const Survey& survey_;
  std::string arguments_;
  ModelSpec spec_;
  std::vector<std::string> predictions_;
};

}  // namespace weft
