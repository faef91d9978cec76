#pragma once

#include <filesystem>
#include <span>

#include "weft/models/data/table.hpp"

namespace weft {

inline constexpr int audio_rate = 44'100;

/// A column for each channel, named "1", "2" and so on, with samples from -1 to 1.
Table read_wav(const std::filesystem::path& path);
/// One channel of 16 bits at `audio_rate`. Samples are clipped to [-1, 1].
void write_wav(const std::filesystem::path& path, std::span<const double> samples);

}  // namespace weft
