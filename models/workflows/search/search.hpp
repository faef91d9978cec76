#pragma once

#include "weft/models/spec/model_file.hpp"
#include "weft/models/workflows/search/jobs.hpp"

namespace weft {

/// The values that a constant under [let] may take.
struct SearchRange {
  /// From "4,8,16", or from "LOW:HIGH" followed by any of ":log" and ":int".
  SearchRange(std::string constant, const std::string& text);

  std::string name;
  std::vector<double> values;  // a list, or the two ends
  bool is_interval = false;
  bool is_logarithmic = false;
  bool is_whole = false;
};

struct SearchOptions {
  std::vector<SearchRange> ranges;
  /// Draws this many candidates at random. By default lists alone make a grid, and with an interval 30 are drawn.
  std::optional<std::size_t> trials;
  std::size_t folds = 5;
  /// The rows that take no part in the choice, as in `Rows::split`.
  double test = 0.2;
  /// Trains for a ninth and a third of the epochs first, and each time goes on with the best third.
  bool drops_early = true;

  Overrides overrides;
  RunOptions run;
  /// A `*` in the name of its file of results stands for a fingerprint of the model, the data and the folds.
  JobOptions jobs;
};

struct Candidate {
  std::vector<double> values;
  /// Of the epochs, at which it was last scored.
  double share = 0;
  /// Out of fold: the mean over the predicted columns of 1 - R², or of the share of wrong labels. Infinite if it
  /// diverged.
  double error = 0;
  double rmse = 0;
  double seconds = 0;
};

struct SearchResult {
  /// Of the constants, in the order of each candidate's values.
  std::vector<std::string> names;
  /// The best first. Those that were dropped come after all that went further.
  std::vector<Candidate> ranked;
  /// The best, trained on all but the test rows.
  Model model;
  Table test_rows;
  Scores test;
  std::size_t warmup = 0;
  std::filesystem::path results;
  std::size_t reused = 0;
  std::vector<std::string> notes;
};

/// Cross-validates a model file under each candidate. It is empty on all ranks but the first.
std::optional<SearchResult> search(const ModelSpec& spec, const SearchOptions& options);
inline std::optional<SearchResult> search(const std::filesystem::path& model_file, const SearchOptions& options) {
  return search(read_model_spec(model_file), options);
}

}  // namespace weft
