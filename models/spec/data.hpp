#pragma once

#include "weft/models/core/plants/simulator.hpp"
#include "weft/models/spec/names.hpp"

// The parts of a model that say what to learn from: the top-level keys, [data], [columns] and [plant.NAME].
namespace weft {

struct BoundPlant {
  Text name;
  PlantSpec spec;
  Plant plant;
};

/// `given` and `simulators` replace the plants of those names.
std::vector<BoundPlant> bind_plants(const ModelSpec& spec, const std::map<std::string, Plant>& given,
                                    const std::map<std::string, Simulator>& simulators);

Learner make_learner(const ModelSpec& spec, const std::vector<BoundPlant>& plants, Names& names,
                     std::vector<Group> inherited, const std::optional<Table>& given);

/// Adds the groups under [columns]. A plant's group that is not there is the plant's own columns.
void add_groups(const ModelSpec& spec, const std::vector<BoundPlant>& plants, Names& names);

}  // namespace weft
