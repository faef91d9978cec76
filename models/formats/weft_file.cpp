#include "weft/models/formats/weft_file.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/models/formats/graph_json.hpp"
#include "weft/models/formats/onnx/onnx.hpp"
#include "weft/models/io/files.hpp"
#include "weft/models/io/safetensors.hpp"

namespace weft {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Feature, name, origin, unit, base, labels, logarithmic, fills_missing, least, median,
                                   greatest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ErrorSizes, ascending)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Group, name, features)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DesignSpace::Choice, first, options)
// NOLINTBEGIN(misc-const-correctness): within the library's macro
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DesignSpace, low, high, logarithmic, choices, anchor, samples, spreads,
                                                tolerance, margin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Sequence, declared, column, time, step)
// NOLINTEND(misc-const-correctness)

namespace {

using namespace storage;

constexpr const char* version_key = "weft.version";
constexpr const char* model_key = "weft.model";
constexpr std::array function_names{"forward", "judge", "penalty", "feasible"};
constexpr std::array role_names{"weight", "frozen", "state"};

std::vector<std::size_t> tensor_shape(const Type& type, const Graph& graph) {
  std::vector<std::size_t> shape = from_shape(type.shape);
  if (overlap(type.axes, Axes::member)) shape.insert(shape.begin(), graph.options().members);
  return shape;
}

std::vector<Op> ops_of(const std::vector<Plant>& plants) {
  std::vector<Op> ops;
  for (const Plant& plant : plants) ops.push_back(plant.op());
  return ops;
}

/// Times are left out, so that one seed gives one file. A number that is not finite is null.
Json from_history(const History& history) {
  Json members = Json::array();
  for (const Outcome& outcome : history.members) {
    Json member{{"epochs", outcome.epochs},
                {"ending", to_string(outcome.ending)},
                {"score", outcome.score},
                {"curve", Json::array()}};
    if (!outcome.standard_errors.empty()) member["standard_errors"] = outcome.standard_errors;
    if (outcome.has_serial_residuals) member["serial_residuals"] = true;
    if (outcome.met_target_at) member["met_target_at"] = *outcome.met_target_at;
    for (const auto& [epoch, loss] : outcome.curve) member["curve"].push_back({epoch, loss});
    members.push_back(std::move(member));
  }
  return {{"stage", history.stage}, {"members", std::move(members)}};
}

History to_history(const Json& json, std::size_t members) {
  History history{json.at("stage")};
  for (const Json& member : json.at("members")) {
    Outcome outcome{
        .epochs = to_count(member.at("epochs")),
    };
    if (!member.at("score").is_null()) outcome.score = member["score"];
    while (member.at("ending") != to_string(outcome.ending) && outcome.ending != Ending::diverged) {
      outcome.ending = Ending(static_cast<int>(outcome.ending) + 1);
    }
    const Json errors = member.value("standard_errors", Json::object());
    for (const auto& [name, error] : errors.items())
      outcome.standard_errors[name] = error.is_null() ? std::numeric_limits<double>::infinity() : error.get<double>();
    outcome.has_serial_residuals = member.value("serial_residuals", false);
    if (member.contains("met_target_at")) outcome.met_target_at = to_count(member["met_target_at"]);
    for (const Json& point : member.at("curve")) outcome.curve.push_back({to_count(point.at(0)), point.at(1)});
    history.members.push_back(std::move(outcome));
  }
  if (history.members.size() != members) throw Error("its history does not cover its members");
  return history;
}

/// Adds its functions to `roots`, and gives their positions there.
Json from_inversion(Inversion inversion, Values& roots) {
  Json json{{"action", inversion.action}, {"outcome", inversion.outcome}, {"plant_calls", inversion.plant_calls}};
  if (inversion.plant && inversion.plant->definition().is_builtin) json["plant"] = inversion.plant->definition().name;
  if (!inversion.judge_errors.empty()) json["judge_errors"] = inversion.judge_errors;
  if (inversion.space) json["space"] = *inversion.space;
  for (std::size_t n = 0; n < function_names.size(); ++n) {
    if (inversion.functions().at(n)->empty()) continue;
    json[function_names.at(n)] = roots.size();
    roots.push_back(*inversion.functions().at(n));
  }
  return json;
}

Inversion to_inversion(const Json& json, const Values& roots) {
  Inversion inversion{
      .action = json.at("action"), .outcome = json.at("outcome"), .plant_calls = to_count(json.at("plant_calls"))};
  if (json.contains("plant")) inversion.plant = builtin_plant(json["plant"]);
  if (json.contains("judge_errors")) json["judge_errors"].get_to(inversion.judge_errors);
  if (json.contains("space")) inversion.space = json["space"].get<DesignSpace>();
  for (std::size_t n = 0; n < function_names.size(); ++n) {
    if (json.contains(function_names.at(n)))
      *inversion.functions().at(n) = roots[to_count(json[function_names.at(n)], roots.size())];
  }
  return inversion;
}

Safetensors from_model(const Model& model) {
  const GraphOptions& options = model.graph.options();
  Json json{{"precision", to_string(options.precision)},
            {"seed", options.seed},
            {"members", options.members},
            {"groups", model.groups},
            {"sequence", model.sequence},
            {"held_out_errors", model.held_out_errors},
            {"recipe", model.recipe},
            {"markers", model.markers}};
  if (model.trained_on) json["trained_on"] = *model.trained_on;
  for (const char* list : {"variables", "predicts", "plants", "history"}) json[list] = Json::array();

  Safetensors file;
  for (const auto& [name, type, role, values] : model.graph.variables()) {
    // The format does not tell an optimiser's state from any other.
    const Variable::Role saved_role = role == Variable::Role::optimizer_state ? Variable::Role::state : role;
    json["variables"].push_back({{"name", name},
                                 {"shape", from_shape(type.shape)},
                                 {"by_member", overlap(type.axes, Axes::member)},
                                 {"role", role_names.at(static_cast<std::size_t>(saved_role))}});
    file.tensors[name] = {type.precision, tensor_shape(type, model.graph), values};
  }
  Values roots;
  for (const auto& [group, value] : model.predictions) {
    json["predicts"].push_back(group);
    roots.push_back(value);
  }
  if (model.inversion) json["inversion"] = from_inversion(*model.inversion, roots);
  std::vector<Plant> plants = model.plants;
  std::erase_if(plants, [](const Plant& plant) { return !plant.definition().is_builtin; });
  for (const Plant& plant : plants) json["plants"].push_back(plant.definition().name);
  json["graph"] = from_graph(roots, ops_of(plants));
  for (const History& stage : model.history) json["history"].push_back(from_history(stage));

  file.metadata = {{version_key, std::to_string(format_version)},
                   {model_key, json.dump(-1, ' ', false, Json::error_handler_t::replace)}};
  file.seal(model_key);
  return file;
}

void add_variables(const Json& list, const Safetensors& file, Graph& graph) {
  for (const Json& entry : list) {
    const std::string name = entry.at("name");
    const auto found = file.tensors.find(name);
    if (found == file.tensors.end()) throw Error(fmt::format("the tensor '{}' is missing", name));
    const Tensor& tensor = found->second;
    const Type type{to_shape(entry.at("shape")), entry.at("by_member") ? graph.axes() - Axes::data : Axes::none,
                    tensor.precision};
    if (tensor.shape != tensor_shape(type, graph)) {
      throw Error(fmt::format("the tensor '{}' has shape ({}), not ({})", name, fmt::join(tensor.shape, ", "),
                              fmt::join(tensor_shape(type, graph), ", ")));
    }
    const auto* const role = std::ranges::find(role_names, entry.at("role").get<std::string>());
    if (role == role_names.end()) throw Error(fmt::format("the role of '{}' is unknown", name));
    graph.add({name, type, Variable::Role(role - role_names.begin()), tensor.values});
  }
  for (const auto& [name, tensor] : file.tensors) {
    if (graph.find(Kind::variable, name).empty()) throw Error(fmt::format("the tensor '{}' belongs to nothing", name));
  }
}

/// Sizes that other code relies on, and that building the graph has not checked.
void check_sizes(const Model& model, const Values& roots) {
  const auto require = [](bool fits, const std::string& name) {
    if (!fits) throw Error(fmt::format("the size of '{}' does not fit the graph", name));
  };
  const auto fits_group = [&](const Value& value, const Group& group) {
    require(value.shape() == Shape(group.width()), group.name);
  };
  for (const Value& input : dependencies(roots, Kind::input)) fits_group(input, model.group_of(input));
  for (const auto& [group, value] : model.predictions) fits_group(value, model.group(group));
  const auto fits_plant = [&](const Plant& plant, std::size_t inputs, std::size_t outputs) {
    const PlantDefinition& definition = plant.definition();
    require(definition.inputs.size() == inputs && definition.outputs.size() == outputs, definition.name);
  };
  for (const Value& call : dependencies(roots, Kind::plant)) {
    require(call.operands().size() == 1, call.op()->name);
    fits_plant(*std::ranges::find(model.plants, call.op(), &Plant::op), call.operands()[0].width(), call.width());
  }
  if (!model.inversion) return;
  const Inversion& inversion = *model.inversion;
  const Group& action = model.group(inversion.action);
  const Group& outcome = model.group(inversion.outcome);
  if (inversion.plant) fits_plant(*inversion.plant, action.width(), outcome.width());
  for (const Value& value : {inversion.forward, inversion.judge})
    require(value.empty() || value.shape() == Shape(outcome.width()), outcome.name);
  for (const Value& value : {inversion.penalty, inversion.feasible})
    require(value.empty() || value.shape() == Shape(), action.name);
  require(inversion.judge_errors.empty() || inversion.judge_errors.size() == outcome.features.size(), outcome.name);
  require(!inversion.space || (inversion.space->fits(action.width()) && !inversion.forward.empty()), action.name);
  require(!inversion.space || inversion.space->spreads.empty() || inversion.space->spreads.size() == outcome.width(),
          outcome.name);
}

Model to_model(const Safetensors& file) {
  for (const char* key : {version_key, model_key}) {
    if (!file.metadata.contains(key)) throw Error("it is not a .weft file");
    if (key == version_key && file.metadata.at(key) != std::to_string(format_version)) {
      throw Error(fmt::format("it has format version {}, and this Weft reads version {}", file.metadata.at(key),
                              format_version));
    }
  }
  const Json json = parse(file.metadata.at(model_key));
  Model model(
      ModelParts{.graph = Graph({to_precision(json.at("precision")), json.at("seed"), to_count(json.at("members"))}),
                 .groups = json.at("groups"),
                 .sequence = json.at("sequence").get<Sequence>(),
                 .held_out_errors = json.at("held_out_errors"),
                 .recipe = json.at("recipe"),
                 .markers = json.at("markers")});
  if (json.contains("trained_on")) model.trained_on = json["trained_on"].get<std::uint64_t>();
  add_variables(json.at("variables"), file, model.graph);
  file.verify(model_key);

  for (const Json& name : json.at("plants")) model.plants.push_back(builtin_plant(name));
  const Values roots = to_graph(json.at("graph"), model.graph, ops_of(model.plants));
  if (roots.size() < json.at("predicts").size()) throw Error("a prediction is missing");
  for (const Json& group : json.at("predicts")) model.predictions.push_back({group, roots[model.predictions.size()]});
  if (json.contains("inversion")) model.inversion = to_inversion(json["inversion"], roots);
  for (const Json& stage : json.at("history"))
    model.history.push_back(to_history(stage, model.graph.options().members));
  check_sizes(model, roots);
  return model;
}

}  // namespace

std::string as_json(const History& history) { return from_history(history).dump(); }

std::string encode_model(const Model& model) { return from_model(model).encode(); }

void save(const Model& model, const std::filesystem::path& path) { write_atomically(path, encode_model(model)); }

Model load(const std::filesystem::path& path) {
  return path.extension() == ".onnx" ? load_onnx(path) : decode_model(read_bytes(path), path);
}

Model decode_model(std::string_view bytes, const std::filesystem::path& path) {
  const auto refusal = [&](const std::string& why) {
    return Error(fmt::format("cannot load '{}': {}", path.string(), why));
  };
  try {
    return to_model(Safetensors::decode(bytes));
  } catch (const Error& error) {
    throw refusal(error.message());
  } catch (const Json::exception& error) {
    throw refusal(fmt::format("its header is damaged ({})", error.what()));
  }
}

}  // namespace weft
