#pragma once

#include <filesystem>

#include "weft/models/core/model.hpp"

namespace weft {

inline constexpr int audio_rate = 44'100;

/// One channel of 16 bits at `audio_rate`. Samples are clipped to [-1, 1].
void write_wav(const std::filesystem::path& path, std::span<const double> samples);

/// Refuses a model that is not the inverse of an instrument, such as the violin.
const Plant& instrument_of(const Model& model);

/// Writes two WAV files with a note for each of the first 1,000 rows: what the table's actions play, and what the
/// inverse's play.
void write_notes(const Model& model, const Table& table, const std::filesystem::path& wanted,
                 const std::filesystem::path& played);

}  // namespace weft
