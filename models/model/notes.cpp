#include "weft/models/model/notes.hpp"

#include "weft/models/data/wav.hpp"
#include "weft/models/model/predict.hpp"

namespace weft {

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
