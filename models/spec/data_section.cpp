#include "weft/models/spec/data_section.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"
#include "weft/models/data/clock.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/spec/usage.hpp"

namespace weft {
namespace {

std::pair<double, double> read_range(const Setting& setting, Names& names) {
  const std::vector<Setting> ends = setting.items();
  if (ends.size() != 2 || names.number(ends[0]) >= names.number(ends[1])) {
    throw Error(fmt::format("'{}' must be two numbers, as in [0.1, 0.9], the lower first", setting.key), setting.place);
  }
  return {names.number(ends[0]), names.number(ends[1])};
}

Scale read_scale(const Setting& setting, Names& names) {
  if (setting.type == Setting::Type::text) {
    const std::array named{Scale::standard(), Scale::none(), Scale::categories(), Scale::log()};
    return named.at(setting.one_of({"standard", "none", "categories", "log"}));
  }
  const auto [low, high] = read_range(setting, names);
  return Scale::range(low, high);
}

GraphOptions read_graph_options(const Setting& document, Names& names) {
  GraphOptions options{.precision = is_equation_alone(document) ? Precision::float64 : Precision::float32};
  if (const Setting* s = document.find("precision")) options.precision = Precision(s->one_of({"float32", "float64"}));
  if (const Setting* s = document.find("seed")) options.seed = names.count(*s);
  if (const Setting* s = document.at("data").find("folds")) options.members = names.count(*s, 2);
  if (const Setting* s = document.find("members")) options.members = names.count(*s, 1);
  return options;
}

Table table_in(const Setting& document, const Setting& file) {
  TableFormat format;
  for (const std::string& key : TableFormat::keys()) {
    const Setting* setting = document.at("data").find(key);
    for (const Setting& item : setting == nullptr ? std::vector<Setting>() : setting->items()) {
      const std::string text = item.type == Setting::Type::flag     ? fmt::format("{}", item.flag())
                               : item.type == Setting::Type::number ? fmt::format("{}", item.number())
                                                                    : item.text();
      item.blame([&] { format.set(key, text); });
    }
  }
  return file.blame([&] { return read_table(file.path(), format); });
}

Plant outside_plant(const Setting& document, const Setting& table, const Simulator& simulator) {
  const auto columns = [&](const char* side) {
    const std::string& name = table.at(side).text();
    std::vector<std::string> patterns = patterns_of(document, name);
    if (const Setting* builtin = table.find("builtin"); builtin != nullptr && patterns == std::vector{name}) {
      const Plant stand_in = builtin->blame([&] { return builtin_plant(builtin->text()); });
      return side == std::string("input") ? stand_in.definition().inputs : stand_in.definition().outputs;
    }
    if (std::ranges::none_of(patterns,
                             [](const std::string& pattern) { return pattern.find('*') != std::string::npos; }))
      return patterns;
    return table.at(side).blame([&] { return table_in(document, document.at("data").at("file")).expand(patterns); });
  };
  return simulator.as_plant(table.key, columns("input"), columns("output"));
}

const BoundPlant& find_plant(const Setting& name, const std::vector<BoundPlant>& plants) {
  std::vector<std::string> known;
  for (const BoundPlant& plant : plants) {
    if (plant.table.key == name.text()) return plant;
    known.push_back(plant.table.key);
  }
  throw Error(fmt::format("there is no [plant.{}]", name.text()), name.place, suggest(name.text(), known));
}

/// A file's table with the plant's outcomes added, if a plant is named.
Table read_rows(const Setting& document, const Setting& file, const std::vector<BoundPlant>& plants) {
  const Setting* name = document.at("data").find("plant");
  if (name == nullptr) return table_in(document, file);
  const auto& [plant, table] = find_plant(*name, plants);
  const Setting* groups = document.find("columns");
  const Setting* action = groups == nullptr ? nullptr : groups->find(table.at("input").text());
  return name->blame([&, &source = plant] {
    return source.complete(table_in(document, file), action == nullptr ? std::vector<std::string>() : action->texts());
  });
}

/// The columns of the groups that are keys of these entries.
std::vector<std::string> columns_of(const std::vector<Setting>& entries, const Setting& document, const Table& table) {
  std::vector<std::string> columns;
  for (const Setting& entry : entries)
    std::ranges::copy(entry.blame([&] { return table.expand(patterns_of(document, entry.key)); }),
                      std::back_inserter(columns));
  return columns;
}

/// A column that the model reads is its own to interpret, so the clock is sought among the others.
std::string read_clock(const Setting& data, const Table& table, const Sequence& sequence, const ColumnUsage& usage) {
  const Setting* time = data.find("time");
  if (time != nullptr && time->type == Setting::Type::text)
    return time->blame([&] { return table.column(time->text()).name(); });
  if (time != nullptr && !time->flag()) return {};
  const std::vector<std::string> names = table.names();
  std::vector<std::string> unused = names;
  std::erase_if(unused, [&](const std::string& name) {
    return name == sequence.column || std::ranges::count(usage.all, name) != 0 || std::ranges::count(names, name) > 1;
  });
  return data.blame([&] { return find_clock(table, sequence, unused); });
}

Table draw_rows(const Setting& data, const std::vector<BoundPlant>& plants, std::uint64_t seed, Names& names) {
  if (const Setting* file = data.find("file")) throw Error("give 'file' or 'rows', not both", file->key_place);
  const Setting* range = data.find("range");
  const std::pair<double, double> ends = range == nullptr ? std::pair(0.0, 1.0) : read_range(*range, names);
  const Setting& rows = data.at("rows");
  return rows.blame([&] {
    return find_plant(data.at("plant"), plants).plant.draw(names.count(rows, 1), seed, ends.first, ends.second);
  });
}

}  // namespace

std::vector<BoundPlant> read_plants(const Setting& document, const std::map<std::string, Plant>& given,
                                    const std::map<std::string, Simulator>& simulators) {
  std::vector<BoundPlant> plants;
  for (const Setting& table : document.entries("plant")) {
    table.allow({"builtin", "input", "output"});
    if (const auto found = given.find(table.key); found != given.end()) {
      plants.push_back({found->second, table});
    } else if (simulators.contains(table.key)) {
      plants.push_back({outside_plant(document, table, simulators.at(table.key)), table});
    } else if (table.find("builtin") == nullptr) {
      throw Error(fmt::format("plant '{}' has no simulator", table.key), table.key_place,
                  fmt::format("give --plant {}='COMMAND', or the key 'builtin'", table.key));
    } else {
      const Setting& name = table.at("builtin");
      plants.push_back({name.blame([&] { return builtin_plant(name.text()); }), table});
    }
  }
  for (const auto& [name, plant] : given) find_plant({.type = Setting::Type::text, .string = name}, plants);
  for (const auto& [name, simulator] : simulators) find_plant({.type = Setting::Type::text, .string = name}, plants);
  return plants;
}

Learner make_learner(const Setting& document, const std::vector<BoundPlant>& plants, Names& names,
                     std::vector<Group> inherited, const std::optional<Table>& given) {
  const Setting& data = document.at("data");
  std::vector<std::string> keys{"file",    "scale",   "log",   "sequence", "weights", "validation", "folds",
                                "related", "missing", "plant", "rows",     "range",   "time",       "outliers"};
  std::ranges::copy(TableFormat::keys(), std::back_inserter(keys));
  data.allow(keys);
  LearnerOptions options{.graph = read_graph_options(document, names), .inherited = std::move(inherited)};
  if (const Setting* s = data.find("range"); s != nullptr && data.find("rows") == nullptr) {
    throw Error("'range' is for 'rows' that are drawn from a plant", s->key_place);
  }
  Table table = given                          ? *given
                : data.find("rows") != nullptr ? draw_rows(data, plants, options.graph.seed, names)
                                               : read_rows(document, data.at("file"), plants);
  const auto column = [&](const Setting& s) { return s.blame([&] { return table.column(s.text()).name(); }); };

  if (is_equation_alone(document)) options.scale = Scale::none();
  if (const Setting* s = data.find("scale"); s != nullptr && s->type != Setting::Type::table)
    options.scale = read_scale(*s, names);
  if (const Setting* s = data.find("log"))
    options.scale.logarithmic = s->blame([&] { return table.expand(s->texts()); });
  if (const Setting* s = data.find("sequence")) {
    options.sequence = s->type == Setting::Type::text ? Sequence(column(*s)) : Sequence(s->flag());
  }
  const ColumnUsage usage(document, table);
  options.sequence.time = read_clock(data, table, options.sequence, usage);
  options.inputs = usage.inputs;
  options.targets = usage.targets;
  // What a plant gives is no misprint.
  const Setting* outliers = data.find("outliers");
  if (outliers == nullptr ? data.find("plant") == nullptr : outliers->one_of({"keep", "remove"}) == 1)
    options.screened = usage.all;
  if (const Setting* s = data.find("related")) {
    for (const Setting& item : s->items()) options.jointly_related.push_back(column(item));
  }
  if (const Setting* s = data.find("missing"); s != nullptr && s->one_of({"refuse", "fill", "drop"}) != 0) {
    options.fills_missing = s->text() == "fill";
    options.required = columns_of(document.entries("predict"), document, table);
    if (!options.fills_missing)
      std::ranges::copy(columns_of(document.entries("columns"), document, table), std::back_inserter(options.required));
  }
  if (const Setting* s = data.find("weights")) options.row_weights = column(*s);
  if (const Setting* s = data.find("folds")) options.folds = names.count(*s, 2);
  if (const Setting* s = data.find("validation"); s != nullptr && s->type == Setting::Type::text) {
    options.validation = read_rows(document, *s, plants);
  } else if (s != nullptr) {
    options.validation = s->number();
  }
  return data.blame([&] { return Learner(std::move(table), std::move(options)); });
}

void add_groups(const Setting& document, const std::vector<BoundPlant>& plants, Names& names) {
  const Setting* scales = document.at("data").find("scale");
  if (scales != nullptr && scales->type != Setting::Type::table) scales = nullptr;
  std::vector<std::string> added;
  const auto add = [&](const std::string& name, const std::vector<std::string>& patterns) {
    const Setting* own = scales == nullptr ? nullptr : scales->find(name);
    names.add_group(added.emplace_back(name), patterns,
                    own == nullptr ? std::nullopt : std::optional(read_scale(*own, names)));
  };

  for (const Setting& group : document.entries("columns")) {
    require_name(group);
    for (const Setting& pattern : group.items()) pattern.blame([&] { return names.table().expand({pattern.text()}); });
    group.blame([&] { add(group.key, group.texts()); });
  }
  for (const auto& [plant, table] : plants) {
    for (const auto& side : {std::pair("input", plant.definition().inputs), {"output", plant.definition().outputs}}) {
      const Setting& name = table.at(side.first);
      const bool is_known = std::ranges::count(added, name.text()) != 0 || names.table().has(name.text());
      if (!is_known && names.table().has(side.second[0])) name.blame([&] { add(name.text(), side.second); });
    }
  }
  for (const Setting& own : scales == nullptr ? std::vector<Setting>() : scales->entries()) {
    if (std::ranges::count(added, own.key) == 0 && names.table().has(own.key))
      own.blame([&] { add(own.key, {own.key}); });
  }
  if (scales != nullptr) scales->allow(added);
}

}  // namespace weft
