#pragma once

#include <string>
#include <vector>

#include "weft/models/data/table.hpp"
#include "weft/models/spec/spec.hpp"

namespace weft {

/// Whether all weights of a model file are `param`s, so that it states an equation in the user's own units.
bool is_equation_alone(const ModelSpec& spec);

/// The columns of a group, or a single column, as the model file names them.
std::vector<std::string> patterns_of(const ModelSpec& spec, const std::string& name);

/// The columns that a model file names. They decide how its rows are read, which comes before its graph is built.
struct ColumnUsage {
  ColumnUsage(const ModelSpec& spec, const Table& table);

  std::vector<std::string> targets;
  /// What the predictions are made from.
  std::vector<std::string> inputs;
  /// Those, and any others that a group or a loss holds.
  std::vector<std::string> all;
};

}  // namespace weft
