#pragma once

#include <filesystem>
#include <span>

namespace weft {

inline constexpr int audio_rate = 44'100;

/// One channel of 16 bits at `audio_rate`. Samples are clipped to [-1, 1].
void write_wav(const std::filesystem::path& path, std::span<const double> samples);

}  // namespace weft
