#include "weft/models/spec/data.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"
#include "weft/models/data/clock.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/spec/usage.hpp"

namespace weft {
namespace {

/// The alternative of this type, if that is what a field holds.
template <class Alternative, class Variant>
const Alternative* given_as(const std::optional<Variant>& field) {
  return field ? std::get_if<Alternative>(&*field) : nullptr;
}

std::pair<double, double> range_of(const ExpressionSpecs& expressions, const std::string& key, const DataSpec& data,
                                   Names& names) {
  const std::vector<double> ends = names.numbers(expressions);
  if (ends.size() != 2 || ends[0] >= ends[1])
    throw Error(fmt::format("'{}' must be two numbers, as in [0.1, 0.9], the lower first", key), data.origin.of(key));
  return {ends[0], ends[1]};
}

Scale scale_of(const ScaleSpec& scale, const DataSpec& data, Names& names) {
  if (const auto* method = std::get_if<Scale::Method>(&scale)) return {*method};
  const auto [low, high] = range_of(std::get<ExpressionSpecs>(scale), "scale", data, names);
  return Scale::range(low, high);
}

GraphOptions graph_options_of(const ModelSpec& spec, Names& names) {
  const std::size_t folds = spec.data.folds ? names.count(*spec.data.folds, 2) : 1;
  return {.precision = spec.precision.value_or(is_equation_alone(spec) ? Precision::float64 : Precision::float32),
          .seed = names.count(spec.seed.value_or(0)),
          .members = spec.members ? names.count(*spec.members, 1) : folds};
}

const Path& file_of(const DataSpec& data) {
  if (!data.file) throw Error("'data' needs the key 'file'", data.origin.place);
  return *data.file;
}

Table table_in(const Path& file, const DataSpec& data) {
  TableFormat format;
  for (const auto& setting : data.format) {
    for (const Word& word : setting.second) blame(word.place, [&] { format.set(setting.first, word.text); });
  }
  return blame(file.place, [&] { return read_table(path_of(file), format); });
}

Plant builtin_named(const Text& name) {
  return blame(name.place, [&] { return builtin_plant(name.text); });
}

Plant outside_plant(const ModelSpec& spec, const Entry<PlantSpec>& plant, const Simulator& simulator) {
  const auto columns = [&](const Text& group, std::vector<std::string> PlantDefinition::* side) {
    std::vector<std::string> patterns = patterns_of(spec, group.text);
    if (const auto& builtin = plant.value.builtin; builtin && patterns == std::vector{group.text})
      return builtin_named(*builtin).definition().*side;
    if (std::ranges::none_of(patterns,
                             [](const std::string& pattern) { return pattern.find('*') != std::string::npos; }))
      return patterns;
    return blame(group.place, [&] { return table_in(file_of(spec.data), spec.data).expand(patterns); });
  };
  return simulator.as_plant(plant.name.text, columns(plant.value.input, &PlantDefinition::inputs),
                            columns(plant.value.output, &PlantDefinition::outputs));
}

const BoundPlant& find_plant(const Text& name, const std::vector<BoundPlant>& plants) {
  std::vector<std::string> known;
  for (const BoundPlant& plant : plants) {
    if (plant.name.text == name.text) return plant;
    known.push_back(plant.name.text);
  }
  throw Error(fmt::format("there is no [plant.{}]", name.text), name.place, suggest(name.text, known));
}

/// A file's table with the plant's outcomes added, if a plant is named.
Table read_rows(const Path& file, const ModelSpec& spec, const std::vector<BoundPlant>& plants) {
  Table table = table_in(file, spec.data);
  if (!spec.data.plant) return table;
  const BoundPlant& source = find_plant(*spec.data.plant, plants);
  const auto* action = value_named(spec.columns, source.spec.input.text);
  return blame(spec.data.plant->place, [&] {
    return source.plant.complete(table, action == nullptr ? std::vector<std::string>() : strings_of(*action));
  });
}

Table table_of(const ModelSpec& spec, const std::vector<BoundPlant>& plants, std::uint64_t seed, Names& names) {
  const DataSpec& data = spec.data;
  if (!data.rows) return read_rows(file_of(data), spec, plants);
  if (data.file) throw Error("give 'file' or 'rows', not both", data.origin.of("file"));
  if (!data.plant) throw Error("'data' needs the key 'plant'", data.origin.place);
  const std::pair ends = range_of(data.range.value_or(ExpressionSpecs{0, 1}), "range", data, names);
  const Plant& plant = find_plant(*data.plant, plants).plant;
  const std::size_t count = names.count(*data.rows, 1);
  return blame(data.rows->place, [&] { return plant.draw(count, seed, ends.first, ends.second); });
}

/// The columns of the groups that these entries are named for.
template <class Value>
std::vector<std::string> columns_of(const Entries<Value>& entries, const ModelSpec& spec, const Table& table) {
  std::vector<std::string> columns;
  for (const auto& entry : entries)
    std::ranges::copy(blame(entry.name.place, [&] { return table.expand(patterns_of(spec, entry.name.text)); }),
                      std::back_inserter(columns));
  return columns;
}

/// A column that the model reads is its own to interpret, so the clock is sought among the others.
Sequence sequence_of(const DataSpec& data, const Table& table, const ColumnUsage& usage) {
  Sequence sequence;
  if (const auto* flag = given_as<bool>(data.sequence)) sequence = *flag;
  if (const auto* name = given_as<Text>(data.sequence)) sequence = column_named(*name, table);
  if (const auto* name = given_as<Text>(data.time)) sequence.time = column_named(*name, table);
  if (const auto* flag = given_as<bool>(data.time); data.time && (flag == nullptr || !*flag)) return sequence;

  const std::vector<std::string> names = table.names();
  std::vector<std::string> unused = names;
  std::erase_if(unused, [&](const std::string& name) {
    return name == sequence.column || std::ranges::count(usage.all, name) != 0 || std::ranges::count(names, name) > 1;
  });
  sequence.time = data.origin.blame([&] { return find_clock(table, sequence, unused); });
  return sequence;
}

Scale common_scale(const ModelSpec& spec, const Table& table, Names& names) {
  const DataSpec& data = spec.data;
  Scale scale = is_equation_alone(spec) ? Scale::none() : Scale::standard();
  if (const auto* method = given_as<Scale::Method>(data.scale)) scale = {*method};
  if (const auto* ends = given_as<ExpressionSpecs>(data.scale)) scale = scale_of(*ends, data, names);
  scale.logarithmic = blame(data.origin.of("log"), [&] { return table.expand(strings_of(data.log)); });
  return scale;
}

}  // namespace

std::vector<BoundPlant> bind_plants(const ModelSpec& spec, const std::map<std::string, Plant>& given,
                                    const std::map<std::string, Simulator>& simulators) {
  std::vector<BoundPlant> plants;
  for (const Entry<PlantSpec>& entry : spec.plants) {
    const auto& [name, own] = entry;
    if (given.contains(name.text)) {
      plants.push_back({name, own, given.at(name.text)});
    } else if (simulators.contains(name.text)) {
      plants.push_back({name, own, outside_plant(spec, entry, simulators.at(name.text))});
    } else if (own.builtin) {
      plants.push_back({name, own, builtin_named(*own.builtin)});
    } else {
      throw Error(fmt::format("plant '{}' has no simulator", name.text), name.place,
                  fmt::format("give `plant` {}='COMMAND', or the key 'builtin'", name.text));
    }
  }
  for (const auto& [name, plant] : given) find_plant(name, plants);
  for (const auto& [name, simulator] : simulators) find_plant(name, plants);
  return plants;
}

Learner make_learner(const ModelSpec& spec, const std::vector<BoundPlant>& plants, Names& names,
                     std::vector<Group> inherited, const std::optional<Table>& given) {
  using Missing = DataSpec::Missing;
  const DataSpec& data = spec.data;
  if (data.range && !data.rows)
    throw Error("'range' is for 'rows' that are drawn from a plant", data.origin.of("range"));
  LearnerOptions options{.graph = graph_options_of(spec, names), .inherited = std::move(inherited)};
  Table table = given ? *given : table_of(spec, plants, options.graph.seed, names);

  const ColumnUsage usage(spec, table);
  options.scale = common_scale(spec, table, names);
  options.sequence = sequence_of(data, table, usage);
  options.inputs = usage.inputs;
  options.targets = usage.targets;
  // What a plant gives is no misprint.
  if (data.outliers ? data.outliers == DataSpec::Outliers::remove : !data.plant) options.screened = usage.all;
  options.expects_peaks = is_equation_alone(spec);
  for (const Text& name : data.related) options.jointly_related.push_back(column_named(name, table));
  options.fills_missing = data.missing == Missing::fill;
  if (data.missing.value_or(Missing::refuse) != Missing::refuse)
    options.required = columns_of(spec.predict, spec, table);
  if (data.missing == Missing::drop)
    std::ranges::copy(columns_of(spec.columns, spec, table), std::back_inserter(options.required));
  if (data.weights) options.row_weights = column_named(*data.weights, table);
  if (data.folds) options.folds = names.count(*data.folds, 2);
  if (const auto* amount = given_as<double>(data.validation)) options.validation = *amount;
  if (const auto* file = given_as<Path>(data.validation)) options.validation = read_rows(*file, spec, plants);
  return data.origin.blame([&] { return Learner(std::move(table), std::move(options)); });
}

void add_groups(const ModelSpec& spec, const std::vector<BoundPlant>& plants, Names& names) {
  const auto* by_group = given_as<Entries<ScaleSpec>>(spec.data.scale);
  const Entries<ScaleSpec> scales = by_group == nullptr ? Entries<ScaleSpec>() : *by_group;
  std::vector<std::string> added;
  const auto is_added = [&](const Text& name) { return std::ranges::count(added, name.text) != 0; };
  const auto add = [&](const Text& name, const std::vector<std::string>& patterns) {
    const ScaleSpec* own = value_named(scales, added.emplace_back(name.text));
    const auto scale = own == nullptr ? std::nullopt : std::optional(scale_of(*own, spec.data, names));
    blame(name.place, [&] { names.add_group(name.text, patterns, scale); });
  };

  for (const auto& [name, patterns] : spec.columns) {
    require_name(name);
    add(name, strings_of(patterns));
  }
  for (const auto& [name, own, plant] : plants) {
    for (const auto& [group, columns] :
         {std::pair(own.input, plant.definition().inputs), {own.output, plant.definition().outputs}}) {
      if (!is_added(group) && !names.table().has(group.text) && names.table().has(columns[0])) add(group, columns);
    }
  }
  for (const auto& [name, scale] : scales) {
    if (!is_added(name) && names.table().has(name.text)) add(name, {name.text});
    if (!is_added(name)) throw Error(fmt::format("unknown key '{}'", name.text), name.place, suggest(name.text, added));
  }
}

}  // namespace weft
