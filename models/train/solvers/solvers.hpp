#pragma once

#include "weft/models/train/stepper.hpp"

namespace weft {

std::unique_ptr<Stepper> make_descent(const Problem& problem, const Optimizer& optimizer);
/// These two take one member at a time.
std::unique_ptr<Stepper> make_levenberg_marquardt(const Problem& problem, const LevenbergMarquardt& settings);
std::unique_ptr<Stepper> make_lbfgs(const Problem& problem, const Lbfgs& settings);

}  // namespace weft
