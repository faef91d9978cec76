#include "weft/models/workflows/search/measures.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace weft {
namespace {

constexpr double none = std::numeric_limits<double>::quiet_NaN();

constexpr std::array<Measure, 7> all_measures{{
    {"epochs", "epochs", "epochs to the target", "{:.0f}", true,
     [](const Trial& t) { return t.epochs ? static_cast<double>(*t.epochs) : none; }},
    {"saving_pct", "saving %", "saving %", "{:.0f}", true,
     [](const Trial& t) { return 100 * t.saving.value_or(none); }},
    {"rmse", "RMSE", "RMSE", "{:.3g}", true,
     [](const Trial& t) { return t.scores.mse_on_plant ? none : std::sqrt(t.scores.mse.value_or(none)); }},
    {"mse_growth_alone", "MSE alone", "MSE alone ÷ MSE", "{:.1f}x", false,
     [](const Trial& t) { return t.scores.mse_alone.value_or(none) / t.scores.mse.value_or(none); }},
    {"plant_rmse", "plant RMSE", "RMSE on the plant", "{:.2g}", true,
     [](const Trial& t) { return std::sqrt(t.scores.mse_on_plant.value_or(none)); }},
    {"plant_bits", "plant bits", "bits on the plant", "{:.2f}", true,
     [](const Trial& t) { return bits_of_mse(t.scores.mse_on_plant.value_or(none)); }},
    {"forward_bits", "forward's bits", "bits by the forward model", "{:.2f}", false,
     [](const Trial& t) { return bits_of_mse(t.scores.mse_expected.value_or(none)); }},
}};

}  // namespace

std::vector<double> Measure::over(const VariantResult& variant) const {
  std::vector<double> figures;
  std::ranges::transform(variant.trials, std::back_inserter(figures), of);
  return figures;
}

std::span<const Measure> measures() { return all_measures; }

}  // namespace weft
