#pragma once

#include "weft/models/spec/model_file.hpp"
#include "weft/models/workflows/search/jobs.hpp"

namespace weft {

/// One seed of one variant.
struct Trial {
  void archive(Archive& state) { state(diverged, epochs, saving, stage_scores, scores, curves); }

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
  void archive(Archive& state) { state(trials, has_target, plant_calls, seconds); }
  /// The trials that met the target.
  [[nodiscard]] std::size_t count_met() const;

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
  std::size_t reused = 0;  // variants that were in the file of results
  std::vector<std::string> notes;
};

struct StudyOptions {
  Overrides overrides;
  /// In place of the file's.
  std::optional<std::size_t> seeds;
  /// Patterns for options. A dimension that has a match is limited to its matches.
  std::vector<std::string> only;
  Backend backend = Backend::compiler;
  JobOptions jobs;
};

/// Trains every combination of the options in a study file, each over many seeds. On all ranks but the first, the
/// result has no variants.
StudyResult run_study(const std::filesystem::path& path, const StudyOptions& options = {});

}  // namespace weft
