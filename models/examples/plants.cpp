// The plants of the distal learning papers. docs/distal.md gives their equations.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "weft/models/core/plants/plant.hpp"
#include "weft/models/examples/sound.hpp"

namespace weft {
namespace {

/// A plucked waveguide string. An action is (string, stop), or the stop alone on the D string.
struct Violin {
  /// The samples that a wave takes to travel the length of the stopped string.
  [[nodiscard]] double delay(std::span<const double> action) const {
    constexpr double length = 0.32;       // m
    constexpr double d_speed = 187.9456;  // m/s
    constexpr double a_speed = 281.6;
    const double speed = action.size() == 1 || action[0] < 0.5 ? d_speed : a_speed;
    const double semitones = std::max(0.0, 30 * std::clamp(action.back(), 0.0, 1.0) - 3);
    const double samples = audio_rate * length * std::exp2(-semitones / 12) / speed;
    return fractional ? samples : std::round(samples);
  }

  void operator()(std::span<const double> action, std::span<double> pickup) const {
    const double one_way = delay(action);
    // wave[past + n] is w[n]. Before time 0 it holds the pluck, an odd triangle wave with a period of one round trip.
    const auto past = static_cast<std::size_t>(2 * one_way) + 3;
    thread_local std::vector<double> wave;
    wave.resize(past + pickup.size());
    for (std::size_t back = 1; back <= past; ++back) {
      const double x = static_cast<double>(back) / one_way;
      wave[past - back] = -(x < 0.5 ? 2 * x : (x < 1.5 ? 2 - 2 * x : 2 * x - 4));
    }
    // Reads w[n - lag] by linear interpolation.
    const auto tap = [&](double lag) {
      const double whole = std::ceil(lag);
      const double* earlier = &wave[past - static_cast<std::size_t>(whole)];
      return [earlier, part = whole - lag](std::size_t n) { return earlier[n] + part * (earlier[n + 1] - earlier[n]); };
    };
    const auto echo = tap(2 * one_way + 1);
    const auto returning = tap(1.5 * one_way);
    const auto leaving = tap(0.5 * one_way);
    for (std::size_t n = 0; n < pickup.size(); ++n)
      wave[past + n] = 0.99 * (echo(n) + 2 * echo(n + 1) + echo(n + 2)) / 4;
    for (std::size_t n = 0; n < pickup.size(); ++n) pickup[n] = 0.5 + 0.25 * (returning(n) - leaving(n));
  }

  /// A note of 0.4 s that fades out, so that it ends without a click.
  [[nodiscard]] std::vector<double> sound(std::span<const double> action) const {
    std::vector<double> samples(audio_rate * 2 / 5);
    (*this)(action, samples);
    for (std::size_t n = 0; n < samples.size(); ++n) {
      samples[n] = 1.6 * (samples[n] - 0.5) * (1 - static_cast<double>(n) / static_cast<double>(samples.size()));
    }
    return samples;
  }

  bool fractional;
};

PlantDefinition violin(const char* name, std::vector<std::string> inputs, bool fractional) {
  constexpr int samples = 61;
  PlantDefinition plant{.name = name,
                        .inputs = std::move(inputs),
                        .simulate = Violin{fractional},
                        .sound = std::bind_front(&Violin::sound, Violin{fractional})};
  for (int n = 0; n < samples; ++n) plant.outputs.push_back(fmt::format("y{}", n));
  return plant;
}

/// Three links of length 1/3. Each joint turns by up to 60 degrees either way as its action goes from 0 to 1.
void arm(std::span<const double> joints, std::span<double> hand) {
  std::ranges::fill(hand, 0);
  double direction = 0;
  for (const double joint : joints) {
    direction += std::numbers::pi / 3 * (2 * joint - 1);
    hand[0] += std::cos(direction) / 3;
    hand[1] += std::sin(direction) / 3;
  }
}

const BuiltinPlants registered{{
    violin("violin", {"string", "stop"}, false),
    violin("violin-fractional", {"string", "stop"}, true),
    violin("violin-one-string", {"stop"}, false),
    violin("violin-one-string-fractional", {"stop"}, true),
    {"arm", {"shoulder", "elbow", "wrist"}, {"hand_x", "hand_y"}, arm},
}};

}  // namespace
}  // namespace weft
