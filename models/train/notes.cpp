#include "weft/models/train/notes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"

namespace weft {
namespace {

std::vector<const Feature*> features_of(const Model& model) {
  std::vector<const Feature*> features;
  for (const Group& group : model.groups) {
    for (const Feature& feature : group.features) {
      if (std::ranges::count(features, feature.name, &Feature::name) == 0) features.push_back(&feature);
    }
  }
  return features;
}

std::string on_missing_cells(const Learner& learner, const std::vector<const Feature*>& features) {
  std::vector<std::string> names;
  std::string stand_in;
  std::ptrdiff_t total = 0;
  for (const Feature* feature : features) {
    if (!feature->fills_missing) continue;
    const Table::Column& column = learner.table().column(feature->name);
    const auto count =
        std::ranges::count_if(learner.training_rows().rows, [&](std::size_t row) { return column.is_missing(row); });
    if (count == 0) continue;
    total += count;
    stand_in = !names.empty()            ? "the column's median, or as no label"
               : feature->labels.empty() ? fmt::format("its median, {}", feature->median)
                                         : "no label";
    names.push_back(feature->name);
  }
  return names.empty()
             ? ""
             : fmt::format("{} {} values, which read as {}", columns_that(names, "lacks", "lack"), total, stand_in);
}

std::string on_labels(std::vector<const Feature*> features) {
  std::erase_if(features, [](const Feature* feature) { return feature->labels.empty(); });
  if (features.size() == 1) {
    return fmt::format("column '{}' holds {} labels: {}", features[0]->name, features[0]->labels.size(),
                       listed(features[0]->labels, 12));
  }
  std::vector<std::string> counts;
  for (const Feature* feature : features)
    counts.push_back(fmt::format("'{}' ({})", feature->name, feature->labels.size()));
  return counts.empty() ? "" : fmt::format("{} columns hold labels: {}", counts.size(), listed(counts));
}

}  // namespace

std::vector<std::string> notes_on_data(const Learner& learner) {
  std::vector<std::string> notes = learner.table().remarks().notes;
  std::ranges::copy(learner.notes(), std::back_inserter(notes));
  const std::vector<const Feature*> features = features_of(learner.model());
  notes.insert(notes.end(), {on_missing_cells(learner, features), on_labels(features)});
  std::erase(notes, "");
  return notes;
}

}  // namespace weft
