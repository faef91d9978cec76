#pragma once

#include "weft/models/report/chart.hpp"
#include "weft/models/report/readings.hpp"

// How far a model's results lie from a table's. Each part shows the readings that it suits, and is empty without any.
namespace weft::reporting {

/// What the two sides of a reading are called.
struct Sides {
  std::string measured = "measured";
  std::string computed = "predicted";
};

/// A chart, as yet empty, of one side against the other.
Chart agreement_chart(const std::string& column, const Numbers& measured, const Sides& sides = {});

Html error_table(const std::vector<Reading>& readings);
/// For each column of numbers: one side against the other, the residuals, and their distribution.
Html agreement(const std::vector<Reading>& readings, const Sides& sides = {});
/// For each column of labels.
Html confusion(const std::vector<Reading>& readings);
/// For each column of numbers in a sequence, measured or not.
Html traces(const std::vector<Reading>& readings, const Rows& rows, std::size_t warmup);

}  // namespace weft::reporting
