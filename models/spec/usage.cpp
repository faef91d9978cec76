#include "weft/models/spec/usage.hpp"

#include <algorithm>
#include <set>

#include "weft/models/spec/functions.hpp"
#include "weft/models/spec/names.hpp"

namespace weft {
namespace {

using Part = Expression::Part;
using NameSet = std::set<std::string>;

/// The texts of the parts of one kind, in those of `entries` that are expressions.
NameSet parts_of(const std::vector<Setting>& entries, Part::Kind kind) {
  NameSet texts;
  for (const Setting& entry : entries) {
    for (const Part& part : entry.type == Setting::Type::text ? expression_of(entry).parts : std::vector<Part>()) {
      if (part.kind == kind) texts.insert(part.text);
    }
  }
  return texts;
}

bool is_loaded(const Setting& net) { return net.find("from") != nullptr; }

/// What the equations of the nets read beside their own names.
NameSet read_by_nets(const Setting& document) {
  NameSet names;
  for (const Setting& net : document.entries("net")) {
    for (const std::string& name : is_loaded(net) ? NameSet() : parts_of(net.entries(), Part::Kind::name)) {
      if (name != "x" && net.find(name) == nullptr) names.insert(name);
    }
  }
  return names;
}

NameSet keys_of(const std::vector<Setting>& entries) {
  NameSet keys;
  for (const Setting& entry : entries) keys.insert(entry.key);
  return keys;
}

NameSet read_by_stages(const Setting& document) {
  const Setting* stages = document.find("stage");
  std::vector<Setting> expressions;
  for (const Setting& stage : stages == nullptr ? std::vector<Setting>() : stages->items()) {
    std::ranges::copy_if(stage.entries(), std::back_inserter(expressions),
                         [](const Setting& entry) { return entry.key == "loss" || entry.key == "monitor"; });
  }
  return parts_of(expressions, Part::Kind::name);
}

/// In the order of the table. A name that is no group and no column is left for the graph to refuse.
std::vector<std::string> columns_named(const NameSet& names, const Setting& document, const Table& table) {
  const Setting* groups = document.find("columns");
  const NameSet constants = keys_of(document.entries("let"));
  NameSet found;
  for (const std::string& name : names) {
    if (const Setting* group = groups == nullptr ? nullptr : groups->find(name)) {
      for (const Setting& pattern : group->items())
        std::ranges::copy(pattern.blame([&] { return table.expand({pattern.text()}); }),
                          std::inserter(found, found.end()));
    } else if (table.has(name) && !constants.contains(name)) {
      found.insert(table.column(name).name());
    }
  }
  std::vector<std::string> columns = table.names();
  std::erase_if(columns, [&](const std::string& name) { return !found.contains(name); });
  return columns;
}

}  // namespace

bool is_equation_alone(const Setting& document) {
  NameSet called;
  for (const Setting& net : document.entries("net")) {
    if (is_loaded(net)) return false;
    called.merge(parts_of(net.entries(), Part::Kind::call));
  }
  return called.erase("param") > 0 && std::ranges::none_of(called, makes_weights);
}

std::vector<std::string> patterns_of(const Setting& document, const std::string& name) {
  const Setting* groups = document.find("columns");
  const Setting* group = groups == nullptr ? nullptr : groups->find(name);
  return group == nullptr ? std::vector{name} : group->texts();
}

ColumnUsage::ColumnUsage(const Setting& document, const Table& table) {
  const std::vector<Setting> predictions = document.entries("predict");
  NameSet names = parts_of(predictions, Part::Kind::name);
  names.merge(read_by_nets(document));
  targets = columns_named(keys_of(predictions), document, table);
  inputs = columns_named(names, document, table);

  names.merge(keys_of(predictions));
  names.merge(keys_of(document.entries("columns")));
  names.merge(read_by_stages(document));
  all = columns_named(names, document, table);
}

}  // namespace weft
