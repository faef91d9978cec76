#include "weft/models/spec/usage.hpp"

#include <algorithm>
#include <set>

#include "weft/models/spec/functions.hpp"
#include "weft/models/spec/names.hpp"

namespace weft {
namespace {

using Part = Expression::Part;
using NameSet = std::set<std::string>;

void add_parts(const ExpressionSpec& expression, Part::Kind kind, NameSet& texts) {
  for (const Part& part : expression_of(expression).parts) {
    if (part.kind == kind) texts.insert(part.text);
  }
}

NameSet parts_of(const Entries<ExpressionSpec>& entries, Part::Kind kind) {
  NameSet texts;
  for (const auto& [name, expression] : entries) add_parts(expression, kind, texts);
  return texts;
}

/// What the equations of the nets read beside their own names.
NameSet read_by_nets(const ModelSpec& spec) {
  NameSet names;
  for (const auto& net : spec.nets) {
    const auto* equations = std::get_if<Equations>(&net.value);
    if (equations == nullptr) continue;
    for (const std::string& name : parts_of(*equations, Part::Kind::name)) {
      if (name != "x" && value_named(*equations, name) == nullptr) names.insert(name);
    }
  }
  return names;
}

/// In the order of the table. A name that is no group and no column is left for the graph to refuse.
std::vector<std::string> columns_named(const NameSet& names, const ModelSpec& spec, const Table& table) {
  NameSet found;
  for (const std::string& name : names) {
    if (const auto* patterns = value_named(spec.columns, name)) {
      for (const Text& pattern : *patterns)
        std::ranges::copy(blame(pattern.place, [&] { return table.expand({pattern.text}); }),
                          std::inserter(found, found.end()));
    } else if (table.has(name) && value_named(spec.let, name) == nullptr) {
      found.insert(table.column(name).name());
    }
  }
  std::vector<std::string> columns = table.names();
  std::erase_if(columns, [&](const std::string& name) { return !found.contains(name); });
  return columns;
}

}  // namespace

bool is_equation_alone(const ModelSpec& spec) {
  NameSet called;
  for (const auto& net : spec.nets) {
    if (!std::holds_alternative<Equations>(net.value)) return false;
    called.merge(parts_of(std::get<Equations>(net.value), Part::Kind::call));
  }
  return called.erase("param") > 0 && std::ranges::none_of(called, makes_weights);
}

std::vector<std::string> patterns_of(const ModelSpec& spec, const std::string& name) {
  const auto* patterns = value_named(spec.columns, name);
  return patterns == nullptr ? std::vector{name} : strings_of(*patterns);
}

ColumnUsage::ColumnUsage(const ModelSpec& spec, const Table& table) {
  NameSet names = parts_of(spec.predict, Part::Kind::name);
  names.merge(read_by_nets(spec));
  inputs = columns_named(names, spec, table);

  NameSet predicted;
  for (const auto& prediction : spec.predict) predicted.insert(prediction.name.text);
  targets = columns_named(predicted, spec, table);

  names.merge(predicted);
  for (const auto& group : spec.columns) names.insert(group.name.text);
  for (const StageSpec& stage : spec.stages) {
    for (const ExpressionSpec& expression : {stage.loss, stage.monitor.value_or(0)})
      add_parts(expression, Part::Kind::name, names);
  }
  all = columns_named(names, spec, table);
}

}  // namespace weft
