#include "weft/models/inverse/outcomes.hpp"

#include <algorithm>
#include <cmath>

#include "weft/graph/evaluate.hpp"
#include "weft/models/model/predict.hpp"

namespace weft {

bool has_witness(const Inversion& inversion, Witness witness) {
  if (witness == Witness::plant) return inversion.plant.has_value();
  return !(witness == Witness::judge ? inversion.judge : inversion.forward).empty();
}

Witness best_witness(const Model& model) {
  for (const Witness witness : witnesses) {
    if (model.inversion && has_witness(*model.inversion, witness)) return witness;
  }
  throw Error("this model is not an inverse with a plant or a forward model", {}, "`weft invert` makes one");
}

const char* to_string(Witness witness) {
  constexpr std::array names{"the plant", "an independent forward model", "its own forward model"};
  return names.at(static_cast<std::size_t>(witness));
}

std::vector<double> outcomes_of(const Model& model, Witness witness, const std::vector<double>& actions,
                                const Table& table, const Rows& rows) {
  if (!model.inversion || !has_witness(*model.inversion, witness)) throw Error("the model has no such witness");
  const Inversion& inversion = *model.inversion;
  if (witness == Witness::plant && inversion.plant) return inversion.plant->simulate(actions);

  const Model forward =
      model.predicting({{inversion.outcome, witness == Witness::judge ? inversion.judge : inversion.forward}});
  const Values outputs = forward.outputs();
  const Data data = read_inputs(model, outputs, table, rows, 0, {.inputs = {{inversion.action, actions}}});
  return evaluate(outputs[0], data,
                  {quickest_backend(outputs, actions.size() / model.group(inversion.action).width())});
}

Attainment::Attainment(const Model& model, const std::vector<double>& designs, const std::vector<double>& wanted)
    : witness(best_witness(model)), achieved(outcomes_of(model, witness, designs)) {
  const Group& response = model.group(model.inversion.value_or(Inversion()).outcome);
  const std::vector<double> has = response.scaled(achieved);
  const std::vector<double> wants = response.scaled(wanted);
  const std::size_t width = response.width();
  misses.resize(has.size() / width);
  for (std::size_t at = 0; at < has.size(); ++at) misses[at / width] += std::pow(has[at] - wants.at(at), 2);
  for (double& miss : misses) miss = std::sqrt(miss / static_cast<double>(width));
}

}  // namespace weft
