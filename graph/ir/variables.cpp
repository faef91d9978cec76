// The part of Graph that holds weights and other variables.

#include <cmath>

#include <fmt/core.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/check.hpp"
#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/random.hpp"
#include "weft/graph/ir/storage.hpp"

namespace weft {
namespace {

std::size_t copies(const Type& type, const GraphOptions& options) {
  return overlap(type.axes, Axes::member) ? options.members : 1;
}

std::vector<double> draw(const Init& init, const std::string& name, const Type& type, const GraphOptions& options) {
  if (const auto* elements = std::get_if<std::vector<double>>(&init)) return *elements;
  if (const auto* number = std::get_if<double>(&init)) return std::vector(type.shape.size(), *number);

  const double limit = std::get<Uniform>(init).limit;
  const Random of_weight = Random(options.seed).fork(name);
  std::vector<double> values;
  for (std::size_t member = 0; member < copies(type, options); ++member) {
    Random random = of_weight.fork(member);
    for (std::size_t i = 0; i < type.shape.size(); ++i) {
      throw_if_cancelled();
      values.push_back(random.uniform(-limit, limit));
    }
  }
  return values;
}

/// `values` as the variable holds them: rounded, and once for each member.
std::vector<double> stored(const Variable& variable, std::vector<double> values, const GraphOptions& options) {
  const std::size_t size = variable.type.shape.size();
  const std::size_t total = size * copies(variable.type, options);
  if (values.size() != size && values.size() != total) {
    throw Error(fmt::format("'{}' has shape {}, so it takes {} numbers, not {}", variable.name,
                            to_string(variable.type.shape), size, values.size()));
  }
  for (double& value : values) value = round_to(variable.type.precision, value);
  values.reserve(total);
  while (values.size() < total) values.push_back(values[values.size() - size]);
  return values;
}

/// Returns how many weights the graph will hold with `variable`.
std::size_t check_size(const Variable& variable, const Graph& graph) {
  check_shape(variable.type.shape, graph.place());
  const std::size_t size = variable.type.shape.size() * copies(variable.type, graph.options());
  if (size > limits::elements) {
    throw Error(fmt::format("'{}' would hold more than {} numbers over all members", variable.name, limits::elements),
                graph.place());
  }
  const std::size_t total = graph.storage().weight_count + (variable.is_weight() ? size : 0);
  if (total > limits::weights) {
    throw Error(fmt::format("with '{}' the model would have {} weights over all members, and it may have {}",
                            variable.name, total, limits::weights),
                graph.place());
  }
  return total;
}

}  // namespace

Value Graph::parameter(const std::string& name, Shape shape, const std::optional<Init>& init) {
  const std::string path = qualified(name);
  const Type type{shape, axes() - Axes::data, options().precision};
  if (Value known = find_as(Kind::variable, path, type); !known.empty()) return known;
  check_size({path, type}, *this);
  const Uniform glorot{std::sqrt(6.0 / static_cast<double>(shape.rows + shape.columns))};
  return add({.name = path, .type = type, .values = draw(init.value_or(glorot), path, type, options())});
}

Value Graph::add(Variable variable) {
  if (Value known = find_as(Kind::variable, variable.name, variable.type); !known.empty()) return known;
  if (overlap(variable.type.axes, Axes::data)) throw Error("a variable cannot vary from row to row", place());
  const std::size_t weight_count = check_size(variable, *this);
  variable.values = stored(variable, std::move(variable.values), options());
  Value added = add_unconnected(variable_op, variable.type, variable.name);
  storage_->leaves[{Kind::variable, variable.name}] = added.id();
  storage_->variable_index[variable.name] = storage_->variables.size();
  storage_->weight_count = weight_count;
  storage_->variables.push_back(std::move(variable));
  return added;
}

const std::vector<Variable>& Graph::variables() const { return storage_->variables; }
const Variable& Graph::variable(const std::string& name) const { return variables()[variable_index(name)]; }

std::size_t Graph::variable_index(const std::string& name) const {
  const auto found = storage_->variable_index.find(name);
  if (found == storage_->variable_index.end()) {
    throw Error(fmt::format("there is no weight '{}'", name), {}, suggest(name, weights()));
  }
  return found->second;
}

void Graph::assign(const std::string& name, const std::vector<double>& values) {
  Variable& target = storage_->variables[variable_index(name)];
  target.values = stored(target, values, options());
}

std::vector<std::string> Graph::weights() const {
  std::vector<std::string> names;
  for (const Variable& variable : variables()) {
    if (variable.is_weight()) names.push_back(variable.name);
  }
  return names;
}

std::vector<std::string> Graph::weights(const std::string& pattern) const {
  std::vector<std::string> names = weights();
  std::erase_if(names, [&](const std::string& name) { return !selects(pattern, name); });
  if (!names.empty()) return names;

  std::vector<std::string> known;
  for (const std::string& name : weights()) {
    for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      known.push_back(name.substr(0, dot));
    }
    known.push_back(name);
  }
  throw Error(fmt::format("'{}' matches no weight", pattern), {}, suggest(pattern, known));
}

void Graph::freeze(const std::string& pattern) {
  for (const std::string& name : weights(pattern)) {
    storage_->variables[variable_index(name)].role = Variable::Role::frozen;
  }
}

void Graph::release(const std::string& pattern) {
  for (const std::string& name : weights(pattern)) {
    storage_->variables[variable_index(name)].role = Variable::Role::weight;
  }
}

void Graph::initialize(const std::string& pattern, const Init& init) {
  for (const std::string& name : weights(pattern)) assign(name, draw(init, name, variable(name).type, options()));
}

}  // namespace weft
