#include "weft/models/report/curves.hpp"

#include <algorithm>
#include <set>

namespace weft::reporting {
namespace {

/// At most `most` of the epochs that the curves have, with the first and the last.
std::vector<std::size_t> epochs_of(const std::vector<Curve>& curves, std::size_t most) {
  std::set<std::size_t> known;
  for (const Curve& curve : curves) {
    for (const Outcome::Point& point : curve) known.insert(point.epoch);
  }
  std::vector<std::size_t> epochs(known.begin(), known.end());
  if (epochs.size() <= most) return epochs;
  std::vector<std::size_t> kept;
  for (std::size_t n = 0; n < most; ++n) kept.push_back(epochs[n * (epochs.size() - 1) / (most - 1)]);
  return kept;
}

/// The losses as last noted by `epoch`, in ascending order.
Numbers losses_at(const std::vector<Curve>& curves, std::size_t epoch) {
  Numbers losses;
  for (const Curve& curve : curves) {
    const auto next = std::ranges::upper_bound(curve, epoch, {}, &Outcome::Point::epoch);
    if (next != curve.begin() && std::isfinite(next[-1].loss)) losses.push_back(next[-1].loss);
  }
  std::ranges::sort(losses);
  return losses;
}

double quantile(const Numbers& ascending, double share) {
  const double rank = share * static_cast<double>(ascending.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(ascending[below], ascending[std::min(below + 1, ascending.size() - 1)], rank - std::floor(rank));
}

}  // namespace

Chart learning_chart(const std::string& title) {
  return {.title = title,
          .x = {.title = "epoch", .log_beyond = 200, .counts = true},
          .y = {.title = "training loss", .log_beyond = 8},
          .height = 240};
}

void add_curves(Chart& chart, std::vector<Curve> curves, double share, std::size_t colour, const std::string& name) {
  std::erase_if(curves, [](const Curve& curve) { return curve.empty(); });
  if (curves.empty()) return;
  Series median{Mark::line, {}, {}, colour, name};
  Series band{Mark::band, {}, {}, colour};
  // A single curve keeps its every spike. A median has few, and a study has many medians.
  for (const std::size_t epoch : epochs_of(curves, curves.size() == 1 ? all : 80)) {
    const Numbers losses = losses_at(curves, epoch);
    if (losses.empty()) continue;
    median.x.push_back(static_cast<double>(epoch));
    median.y.push_back(quantile(losses, 0.5));
    // The outline grows at both ends: along its top at one, and its bottom at the other.
    band.x.insert(band.x.begin(), median.x.back());
    band.y.insert(band.y.begin(), quantile(losses, (1 - share) / 2));
    band.x.push_back(median.x.back());
    band.y.push_back(quantile(losses, (1 + share) / 2));
  }
  if (curves.size() > 1) chart.series.insert(chart.series.begin(), std::move(band));
  chart.series.push_back(std::move(median));
}

}  // namespace weft::reporting
