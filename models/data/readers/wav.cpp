#include "weft/models/data/readers/wav.hpp"

#include <fmt/core.h>
#include <sndfile.hh>

#include "weft/graph/ir/limits.hpp"

namespace weft {
namespace {

/// libsndfile gives the frames that there are, however many the header promises.
bool lacks_frames(SndfileHandle& sound) {
  SF_CHUNK_INFO data{.id = "data", .id_size = 4};
  SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(sound.rawHandle(), &data);
  const int bytes_per_second = sf_current_byterate(sound.rawHandle());
  const bool is_compressed = bytes_per_second <= 0 || bytes_per_second % sound.samplerate() != 0;
  if (found == nullptr || sf_get_chunk_size(found, &data) != 0 || is_compressed) return false;
  constexpr unsigned unknown_length = 0x7FFF'F000;  // and above, as a recorder writes it to a pipe
  return data.datalen < unknown_length &&
         sound.frames() < std::int64_t{data.datalen} / (bytes_per_second / sound.samplerate());
}

}  // namespace

Table read_wav(const std::filesystem::path& path) {
  SndfileHandle sound(path.c_str());
  if (sound.error() != 0) throw Error(fmt::format("cannot read '{}': {}", path.string(), sound.strError()));
  const auto channels = static_cast<std::size_t>(sound.channels());
  const auto frames = static_cast<std::size_t>(sound.frames());
  if (frames > limits::file_bytes / sizeof(double) / channels) {
    throw Error(fmt::format("'{}' is too long", path.string()));
  }
  std::vector<double> samples(frames * channels);
  if (lacks_frames(sound) || sound.readf(samples.data(), sound.frames()) != sound.frames()) {
    throw Error(fmt::format("'{}' is cut short", path.string()));
  }

  std::vector<std::string> names;
  while (names.size() < channels) names.push_back(std::to_string(names.size() + 1));
  Table table({}, fmt::format("'{}', whose channels are numbered,", path.string()));
  table.add(names, samples);
  return table;
}

}  // namespace weft
