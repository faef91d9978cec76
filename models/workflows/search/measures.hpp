#pragma once

#include <span>

#include "weft/models/workflows/search/study.hpp"

namespace weft {

/// One figure of each trial of a study. It is NaN where a trial lacks it.
struct Measure {
  [[nodiscard]] std::vector<double> over(const VariantResult& variant) const;

  const char* key;
  const char* heading;
  const char* title;
  const char* format;
  bool shows_spread;
  double (*of)(const Trial&);
};

std::span<const Measure> measures();

}  // namespace weft
