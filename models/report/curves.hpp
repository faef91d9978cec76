#pragma once

#include "weft/models/core/history.hpp"
#include "weft/models/report/chart.hpp"

namespace weft::reporting {

using Curve = std::vector<Outcome::Point>;

/// A chart of loss against epoch, as yet without curves.
Chart learning_chart(const std::string& title);

/// Adds the median of `curves`, over a band that holds the middle `share` of them. One that ends early keeps its last
/// loss. Adds nothing if all are empty.
void add_curves(Chart& chart, std::vector<Curve> curves, double share, std::size_t colour = 0,
                const std::string& name = {});

}  // namespace weft::reporting
