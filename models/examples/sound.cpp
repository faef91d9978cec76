#include "weft/models/examples/sound.hpp"

#include <algorithm>
#include <cmath>

#include "weft/models/core/predict.hpp"
#include "weft/models/io/files.hpp"

namespace weft {
namespace {

std::string little_endian(std::int64_t number, int bytes) {
  std::string text;
  for (int n = 0; n < bytes; ++n) text += static_cast<char>(number >> (8 * n));
  return text;
}

std::string chunk(const char* tag, const std::string& body) { return tag + little_endian(std::ssize(body), 4) + body; }

}  // namespace

void write_wav(const std::filesystem::path& path, std::span<const double> samples) {
  constexpr std::int64_t pcm = 1;
  constexpr std::int64_t channels = 1;
  constexpr int bytes = 2;
  const std::string format = little_endian(pcm, 2) + little_endian(channels, 2) + little_endian(audio_rate, 4) +
                             little_endian(std::int64_t{audio_rate} * bytes, 4) + little_endian(bytes, 2) +
                             little_endian(std::int64_t{8} * bytes, 2);
  std::string data;
  for (const double sample : samples) data += little_endian(std::lround(std::clamp(sample, -1.0, 1.0) * 32767), bytes);
  write_atomically(path, chunk("RIFF", "WAVE" + chunk("fmt ", format) + chunk("data", data)));
}

const Plant& instrument_of(const Model& model) {
  if (model.inversion && model.inversion->plant && model.inversion->plant->definition().sound)
    return *model.inversion->plant;
  throw Error("only the inverse of a plant that makes sound, such as the violin, can be heard");
}

void write_notes(const Model& model, const Table& table, const std::filesystem::path& wanted,
                 const std::filesystem::path& played) {
  constexpr std::size_t most_notes = 1000;
  const Plant& instrument = instrument_of(model);
  const Group& action = model.group(model.inversion.value_or(Inversion()).action);
  const auto play = [&](const Table& actions, const std::filesystem::path& path) {
    std::vector<double> samples;
    for (std::size_t row = 0; row < std::min(actions.rows(), most_notes); ++row) {
      const std::vector<double> note = instrument.definition().sound(action.read(actions, std::array{row}));
      samples.insert(samples.end(), note.begin(), note.end());
    }
    write_wav(path, samples);
  };
  play(table, wanted);
  play(predict(model, table), played);
}

}  // namespace weft
