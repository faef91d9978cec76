#pragma once

#include "weft/models/files/model_file.hpp"

namespace weft {

/// One seed of one variant.
struct Trial {
  bool diverged = false;
  /// The epochs until the target was first met, over the stages that name one; empty if it never was.
  std::optional<std::size_t> epochs;
  /// 1 - epochs / the baseline's epochs for the same seed, if both met the target.
  std::optional<double> saving;
  std::vector<double> stage_scores;
  /// On the validation rows if there are any, else on the training rows.
  Scores scores;
  /// The training loss in each stage.
  std::vector<std::vector<Outcome::Point>> curves;
};

struct VariantResult {
  /// The option taken in each dimension.
  std::vector<std::string> options;
  std::vector<Trial> trials;
  bool has_target = false;
  double plant_calls = 0;  // for each seed
  double seconds = 0;
};

struct StudyResult {
  std::vector<std::string> dimensions;
  std::vector<VariantResult> variants;
};

struct StudyOptions {
  Overrides overrides;
  /// In place of the file's.
  std::optional<std::size_t> seeds;
  /// Patterns for options. A dimension that has a match is limited to its matches.
  std::vector<std::string> only;
  std::size_t threads = 0;
  /// Called as each variant ends, by one thread at a time.
  std::function<void(std::size_t done, std::size_t total)> on_progress;
};

/// Trains every combination of the options in a study file, each over many seeds.
StudyResult run_study(const std::filesystem::path& path, const StudyOptions& options = {});

}  // namespace weft
