#include "weft/models/workflows/invert/no_go.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Core>
#include <fmt/format.h>

namespace weft {
namespace {

using Point = Eigen::VectorXd;

/// A convex region: the points x with normal . x <= offset for each of its faces.
struct Zone {
  /// The Voronoi cell of `failure` among `successes`, grown to three times its volume, since it is not known where
  /// between them the failures end.
  Zone(const Point& failure, std::vector<Point> successes) {
    const double share = std::min(0.9, 0.5 * std::pow(3, 1 / static_cast<double>(failure.size())));
    std::erase(successes, failure);
    while (!successes.empty()) {
      const Point nearest = std::ranges::min(successes, {}, [&](const Point& x) { return (x - failure).norm(); });
      const Point normal = (nearest - failure).normalized();
      const double offset = normal.dot(failure + share * (nearest - failure));
      faces.emplace_back(normal, offset);
      std::erase_if(successes, [&](const Point& x) { return x == nearest || normal.dot(x) > offset; });
    }
  }

  [[nodiscard]] bool holds(const Point& x) const {
    return std::ranges::all_of(faces, [&](const auto& face) { return face.first.dot(x) <= face.second; });
  }

  /// Beyond some face. A soft maximum has a gradient that leads out through the nearest.
  [[nodiscard]] std::string outside(const std::vector<std::string>& coordinates) const {
    const auto listed = [&](auto number_of) {
      std::vector<double> numbers;
      std::ranges::transform(faces, std::back_inserter(numbers), number_of);
      return fmt::format("concat({})", fmt::join(numbers, ", "));
    };
    std::string sum = listed([](const auto& face) { return -face.second; });
    for (Eigen::Index n = 0; const std::string& coordinate : coordinates) {
      sum += " + " + listed([&](const auto& face) { return face.first[n]; }) + " * " + coordinate;
      ++n;
    }
    return fmt::format("logsumexp(500 * ({})) > 0", sum);
  }

  std::vector<std::pair<Point, double>> faces;
};

/// Takes each element of the points to the range from 0 to 1, and gives the same as expressions.
std::vector<std::string> normalise(std::vector<Point>& points) {
  std::vector<std::string> coordinates;
  for (Eigen::Index n = 0; n < points[0].size(); ++n) {
    const auto [least, greatest] = std::ranges::minmax(points, {}, [&](const Point& x) { return x[n]; });
    const bool is_logarithmic = spans_decades(least[n], greatest[n]);
    const auto warped = [&](double x) { return is_logarithmic ? std::log(x) : x; };
    const double origin = warped(least[n]);
    const double unit = greatest[n] > least[n] ? warped(greatest[n]) - origin : 1;
    for (Point& x : points) x[n] = (warped(x[n]) - origin) / unit;
    const std::string element =
        is_logarithmic ? fmt::format("log(max(design[{}], {}))", n, least[n]) : fmt::format("design[{}]", n);
    coordinates.push_back(fmt::format("({} - ({})) / {}", element, origin, unit));
  }
  return coordinates;
}

}  // namespace

std::vector<std::string> no_go_constraints(const std::vector<double>& failed, const std::vector<double>& worked,
                                           std::size_t width) {
  constexpr std::size_t most_zones = 16;
  constexpr std::size_t most_tried = 256;
  if (failed.empty() || worked.empty()) return {};
  std::vector<Point> points;
  for (const std::vector<double>* rows : {&failed, &worked}) {
    for (std::size_t at = 0; at < rows->size(); at += width)
      points.emplace_back(Point::Map(&(*rows)[at], static_cast<Eigen::Index>(width)));
  }
  const std::vector<std::string> coordinates = normalise(points);
  const auto first_success = points.begin() + static_cast<std::ptrdiff_t>(failed.size() / width);
  std::vector<Point> failures(points.begin(), first_success);
  std::vector<Zone> zones;
  for (std::size_t n = 0; n < failures.size(); n += 1 + failures.size() / most_tried)
    zones.emplace_back(failures[n], std::vector(first_success, points.end()));

  // Each time, the zone that holds most of the failures that are left.
  std::vector<std::string> constraints;
  while (constraints.size() < most_zones) {
    const Zone& best = *std::ranges::max_element(zones, {}, [&](const Zone& zone) {
      return std::ranges::count_if(failures, [&](const Point& x) { return zone.holds(x); });
    });
    if (std::erase_if(failures, [&](const Point& x) { return best.holds(x); }) == 0) break;
    constraints.push_back(best.outside(coordinates));
  }
  return constraints;
}

}  // namespace weft
