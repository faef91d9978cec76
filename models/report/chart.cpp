#include "weft/models/report/chart.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "weft/models/report/page.hpp"
#include "weft/models/report/text.hpp"
#include "weft/models/report/thinning.hpp"

namespace weft::reporting {
namespace {

constexpr std::size_t most_points = 2000;

bool is_thinned(const Series& series) {
  return series.x.size() > most_points && (series.mark == Mark::dots || series.mark == Mark::line);
}

Html path(const Pixels& points) {
  Html steps;
  bool is_drawing = false;
  for (const auto& [x, y] : points) {
    const bool continues = std::exchange(is_drawing, !std::isnan(x + y));
    if (is_drawing) steps += Html::of("{}{:.1f} {:.1f}", continues ? ' ' : 'M', x, y);
  }
  return steps;
}

Html dots(const Pixels& points) {
  Html steps;
  for (const auto& [x, y] : points) {
    if (!std::isnan(x + y)) steps += Html::of("M{:.1f} {:.1f}h0", x, y);
  }
  const bool are_few = points.size() <= 200;
  return Html::of(R"(<path class="dots" stroke-width="{}" opacity=".8" d="{}"/>)", are_few ? 5.5 : 3.0, steps);
}

Html cells(const Pixels& points) {
  constexpr double size = 3;
  Html paths;
  double opacity = 0.48;  // so that a lone point still shows
  for (const std::vector<Run>& runs : binned(points, size, 5)) {
    Html steps;
    for (const auto& [x, y, length] : runs) steps += Html::of("M{} {}h{}", x, y, length);
    paths += Html::of(R"(<path opacity="{:.2f}" d="{}"/>)", std::exchange(opacity, opacity + 0.13), steps);
  }
  return Html::of(R"~(<g class="cells" transform="scale({}) translate(0 .5)">{}</g>)~", size, paths);
}

Html marks(const Series& series, const Pixels& points) {
  const auto shape = [](const char* style, const Pixels& outline) {
    return Html::of(R"(<path class="{}" d="{}"/>)", style, path(outline));
  };
  switch (series.mark) {
    case Mark::dots: return is_thinned(series) ? cells(points) : dots(points);
    case Mark::line:
      if (points.size() == 1) return dots(points);
      return is_thinned(series) ? shape("line dense", envelope(points)) : shape("line", points);
    case Mark::faint: return shape("faint", points);
    case Mark::area: return shape("bars", points);
    case Mark::band: break;
  }
  return shape("band", points);
}

Html key(const Series& series) {
  return Html::of(R"(<span><i class="c{}{}"></i>{}</span> )", series.colour % colours,
                  series.mark == Mark::dots ? " dot" : "", series.name);
}

/// The chart with axes that cover its data.
Chart with_extents(Chart chart) {
  for (const Series& series : chart.series) {
    chart.x.extent.cover(series.x);
    chart.y.extent.cover(series.y);
  }
  if (chart.guide == Guide::zero) chart.y.extent.cover(Numbers{0});
  if (chart.guide == Guide::diagonal) {
    chart.x.extent.cover(Numbers{chart.y.extent.least, chart.y.extent.greatest});
    chart.y.extent = chart.x.extent;
  }
  return chart;
}

class Plot {
 public:
  explicit Plot(Chart chart)
      : chart_(with_extents(std::move(chart))),
        top_(chart_.title.empty() ? 8 : 24),
        bottom_(chart_.height - 44),
        y_(chart_.y, bottom_, top_),
        left_(margin_for(y_)),
        right_(chart_.width - 16),
        x_(chart_.x, left_, right_) {}

  [[nodiscard]] Html svg() const {
    Html body = background();
    for (const Series& series : chart_.series) {
      Pixels points;
      for (std::size_t n = 0; n < series.x.size(); ++n)
        points.push_back({x_.pixel(series.x[n]), y_.pixel(series.y[n])});
      body += Html::of(R"(<g class="c{}">{}</g>)", series.colour % colours, marks(series, points));
    }
    return Html::of(R"(<svg width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" aria-label="{2} against {3}">)"
                    "{4}{5}{6}</svg>",
                    chart_.width, chart_.height, chart_.y.title, chart_.x.title, body, guide(), titles());
  }

 private:
  static double margin_for(const Ruler& y) {
    double widest = 32;  // enough for most labels, so that the frames of neighbours line up
    for (const Tick& tick : y.ticks()) widest = std::max(widest, width_of(tick.label));
    return std::round(widest) + 26;
  }

  [[nodiscard]] Html background() const {
    Html shades;
    for (const auto& [from, to] : chart_.shaded) {
      shades += Html::of(R"(<path class="shade" d="M{:.1f} {}V{}h{:.1f}V{}"/>)", x_.pixel(from), top_, bottom_,
                         std::max(1.5, x_.pixel(to) - x_.pixel(from)), top_);
    }
    Html grid;
    Html labels;
    Html frame = Html::of("M{} {}V{}H{}", left_, top_, bottom_, right_);
    for (const auto& [x, label] : x_.ticks()) {
      grid += Html::of("M{:.1f} {}V{}", x, top_, bottom_);
      frame += Html::of("M{:.1f} {}v4", x, bottom_);
      labels += Html::of(R"(<text class="small" x="{:.1f}" y="{}">{}</text>)", x, bottom_ + 16, label);
    }
    for (const auto& [y, label] : y_.ticks()) {
      grid += Html::of("M{} {:.1f}H{}", left_, y, right_);
      frame += Html::of("M{} {:.1f}h-4", left_, y);
      labels += Html::of(R"(<text class="small end" dy="4" x="{}" y="{:.1f}">{}</text>)", left_ - 7, y, label);
    }
    return Html::of(R"({}<path class="grid" d="{}"/><path class="frame" d="{}"/>{})", shades, grid, frame, labels);
  }

  [[nodiscard]] Html guide() const {
    if (chart_.guide == Guide::none) return {};
    const bool is_level = chart_.guide == Guide::zero;
    const Pixels ends{{left_, is_level ? y_.pixel(0) : bottom_}, {right_, is_level ? y_.pixel(0) : top_}};
    return Html::of(R"(<path class="guide" d="{}"/>)", path(ends));
  }

  [[nodiscard]] Html titles() const {
    const double centre = (left_ + right_) / 2;
    const double room = 2 * (chart_.width - centre);
    const double middle = (top_ + bottom_) / 2;
    return Html::of(R"(<text class="name" x="{0}" y="15">{1}</text><text x="{0}" y="{2}">{3}</text>)"
                    R"~(<text transform="translate(13 {4}) rotate(-90)">{5}</text>)~",
                    centre, shortened(chart_.title, room), bottom_ + 33, shortened(chart_.x.title, room), middle,
                    shortened(chart_.y.title, 2 * middle));
  }

  Chart chart_;
  double top_;
  double bottom_;
  Ruler y_;
  double left_;
  double right_;
  Ruler x_;
};

}  // namespace

Numbers counting(double first, std::size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Series histogram(const Numbers& numbers) {
  const Extent extent(numbers);
  if (extent.empty()) return {Mark::area};
  const double bins = std::min(std::ceil(1.5 * std::sqrt(static_cast<double>(numbers.size()))), 60.0);
  // Equal numbers fill the middle bin.
  const double span = extent.span() > 0 ? extent.span() : 2;
  const double width = span / bins;
  const double first = extent.span() > 0 ? extent.least : extent.least - width * (std::floor(bins / 2) + 0.5);
  Numbers counts(static_cast<std::size_t>(bins));
  for (const double x : numbers) {
    if (Extent::admits(x)) ++counts[static_cast<std::size_t>(std::min((x - first) / width, bins - 1))];
  }
  Series outline{Mark::area, {first}, {0}};
  for (const double count : counts) {
    const double left = outline.x.back();
    outline.x.insert(outline.x.end(), {left, left + width, left + width});
    outline.y.insert(outline.y.end(), {count, count, 0});
  }
  return outline;
}

void fill_rows(std::vector<Chart>& charts) {
  const std::size_t count = charts.size();
  for (Chart& chart : charts) chart.width = page_width / (count <= 2 ? 2 : count == 4 || count > 6 ? 4 : 3);
}

Html figure(std::vector<Chart> charts, std::string caption) {
  if (charts.empty()) return {};
  Html legend;
  Html body;
  std::set<std::string> names{""};
  std::set<Mark> thinned;
  for (Chart& chart : charts) {
    for (const Series& series : chart.series) {
      if (is_thinned(series)) thinned.insert(series.mark);
      if (names.insert(series.name).second) legend += key(series);
    }
    body += Plot(std::move(chart)).svg();
  }
  if (thinned.contains(Mark::dots))
    caption += " Points are binned: each cell that holds any is drawn, darker for more.";
  if (thinned.contains(Mark::line))
    caption += " Long lines are thinned to their least and greatest value in each column of pixels.";
  return figure(Html::of(R"(<div class="legend">{}</div>{})", legend, body), caption);
}

}  // namespace weft::reporting
