#pragma once

#include "weft/models/workflows/compare.hpp"
#include "weft/models/workflows/fit/fit.hpp"
#include "weft/models/workflows/search/study.hpp"

// Each report is one HTML page that needs no network and no script.
namespace weft {

struct ReportOptions {
  std::string title = "Weft report";
  /// The command that made the result, shown among the settings.
  std::string command;
  /// As in `predict`. These steps are not scored.
  std::size_t warmup = 0;
  /// Predictions of the data by models that were not trained on those rows. They take the place of the model's own.
  const HeldOut* held_out = nullptr;
};

/// `data` must hold the model's inputs. Errors are shown for those of its targets that it holds too, and are labelled
/// if it is the table that the model was trained on.
std::string report(const Model& model, const std::optional<Table>& data = {}, const ReportOptions& options = {});

/// With the errors that `fit` has found on held-out rows of `data`, beside those of its baselines.
std::string report(const Fitted& fitted, const Table& data, ReportOptions options = {});

/// For the result of training `file`, with its errors on the rows that it has held out, if there are any.
std::string report(const Model& model, const ModelFile& file, ReportOptions options = {});

std::string report(const std::vector<Comparison>& comparisons, const std::string& name_a, const std::string& name_b,
                   const ReportOptions& options = {});

std::string report(const StudyResult& study, const ReportOptions& options = {});

}  // namespace weft
