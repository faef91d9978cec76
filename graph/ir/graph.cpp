#include "weft/graph/ir/graph.hpp"

#include <utility>

#include <fmt/format.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/check.hpp"
#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/storage.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft {

GraphStorage& Value::storage() const {
  if (empty()) throw Error("an empty Value was used");
  return *storage_;
}

Graph Value::graph() const {
  std::ignore = storage();
  return Graph(storage_);
}

Op Value::op() const { return storage().flow[id_].op; }
Type Value::type() const { return storage().flow[id_].type; }
NodeAttributes Value::attributes() const { return storage().flow[id_].attributes; }
std::string Value::name() const { return storage().flow[id_].name; }
Place Value::place() const { return storage().flow[id_].place; }

Values Value::operands() const {
  throw_if_cancelled();  // on behalf of everything that goes through a graph
  const Dataflow& flow = storage().flow;
  Values values;
  values.reserve(in_degree(id_, flow));
  for (const auto edge : make_iterator_range(in_edges(id_, flow))) values.emplace_back(storage_, source(edge, flow));
  return values;
}

std::ptrdiff_t Value::delay() const {
  const Dataflow& flow = storage().flow;
  return in_degree(id_, flow) == 0 ? 0 : flow[*in_edges(id_, flow).first].delay;
}

Value Value::named(const std::string& name) const {
  if (Node& node = storage().flow[id_]; node.name.empty()) node.name = name;
  return *this;
}

Arg::Arg(const Value& value, std::source_location caller) : Value(value) { graph().set_place(caller); }

Graph::Graph(const GraphOptions& options) : storage_(std::make_shared<GraphStorage>()) {
  if (options.members == 0 || options.members > limits::members) {
    throw Error(fmt::format("members must be from 1 to {}, not {}", limits::members, options.members));
  }
  storage_->options = options;
}

Graph Graph::clone() const { return Graph(std::make_shared<GraphStorage>(*storage_)); }

const GraphOptions& Graph::options() const { return storage_->options; }
std::size_t Graph::size() const { return num_vertices(storage_->flow); }

Value Graph::input(const std::string& name, Shape shape, std::optional<Precision> precision, InputRole role) {
  const Type type{shape, Axes::data, precision.value_or(options().precision)};
  if (Value known = find_as(Kind::input, name, type); !known.empty()) return known;
  Value added = add_unconnected(input_op, type, name, {.role = role});
  storage_->leaves[{Kind::input, name}] = added.id();
  return added;
}

Value Graph::constant(double number) { return constant(std::vector{number}); }

Value Graph::constant(const std::vector<double>& elements) {
  return constant(elements, {.shape = elements.size(), .precision = options().precision});
}

Value Graph::constant(std::vector<double> elements, const Type& type) {
  for (double& element : elements) element = round_to(type.precision, element);
  return add(constant_op, type, {}, {.elements = std::move(elements)});
}

Value Graph::step() { return add(step_op, {.axes = Axes::time, .precision = options().precision}, {}); }

Value Graph::declare(const std::string& name, Shape shape, std::optional<Precision> precision) {
  return add_unconnected(copy_op, {shape, axes(), precision.value_or(options().precision)}, qualified(name));
}

void Graph::define(const Value& declared, const Arg& value) {
  require_own(declared);
  require_own(value);
  if (declared.op() != copy_op || !declared.operands().empty()) {
    throw Error("only a declared value can be defined, and only once", place());
  }
  if (value.shape() != declared.shape()) {
    throw Error(fmt::format("'{}' was declared with shape {} but is defined with shape {}", declared.name(),
                            to_string(declared.shape()), to_string(value.shape())),
                place());
  }
  if (const Values path = undelayed_path(declared, value); !path.empty()) {
    std::vector<std::string> names;
    for (const Value& node : path) names.push_back(node.name().empty() ? node.op()->name : node.name());
    throw Error(fmt::format("'{0}' depends on itself within one time step: {1} -> {0}", declared.name(),
                            fmt::join(names, " -> ")),
                place(), fmt::format("write prev({}) to read the previous step's value", declared.name()));
  }
  add_edge(value.id(), declared.id(), storage_->flow);
}

Value Graph::find(Kind kind, const std::string& name) const {
  const auto found = storage_->leaves.find({kind, name});
  return found == storage_->leaves.end() ? Value() : node(found->second);
}

Value Graph::find_as(Kind kind, const std::string& name, const Type& type) const {
  Value known = find(kind, name);
  if (!known.empty() && (known.shape() != type.shape || known.type().precision != type.precision)) {
    throw Error(fmt::format("'{}' is {} {} here but {} {} where it was first used", name, to_string(type.precision),
                            to_string(type.shape), to_string(known.type().precision), to_string(known.shape())),
                place());
  }
  return known;
}

Graph::Scope::Scope(std::shared_ptr<GraphStorage> storage, std::string path) : storage_(std::move(storage)) {
  storage_->scopes.push_back({.path = std::move(path)});
}
Graph::Scope::~Scope() { storage_->scopes.pop_back(); }

Graph::Scope Graph::scope(const std::string& name) { return {storage_, qualified(name)}; }
Graph::Scope Graph::root_scope(const std::string& name) { return {storage_, name}; }

std::string Graph::qualified(const std::string& name) const {
  const std::string& path = storage_->scopes.back().path;
  return path.empty() || name.empty() ? path + name : path + "." + name;
}

std::string Graph::next_name(const std::string& stem) {
  const std::size_t use = ++storage_->scopes.back().uses[stem];
  return use == 1 ? stem : stem + std::to_string(use);
}

const Place& Graph::place() const { return storage_->place; }
void Graph::set_place(const Place& place) { storage_->place = place; }

void Graph::set_place(std::source_location caller) {
  if (caller.line() == 0) return;
  Place& place = storage_->place;
  if (!place.source || place.source->name != caller.file_name()) {
    place.source = std::make_shared<const Source>(Source{.name = caller.file_name()});
  }
  place.line = caller.line();
  place.column = 0;
}

Value Graph::add(const Op& op, const Type& type, const Values& operands, NodeAttributes attributes) {
  for (const Value& operand : operands) require_own(operand);
  check_node(op, type, operands, attributes, place());
  Value added = add_unconnected(op, type, {}, std::move(attributes));
  for (std::size_t slot = 0; slot < operands.size(); ++slot) {
    add_edge(operands[slot].id(), added.id(), {.slot = slot}, storage_->flow);
  }
  return added;
}

Value Graph::add_delay(const Type& type) { return add_unconnected(delay_op, type.with(type.axes | Axes::data)); }

void Graph::connect(const Value& delay_node, const Value& operand, std::ptrdiff_t steps) {
  require_own(operand);
  if (steps == 0 || std::cmp_greater(steps, limits::delay) || steps < -std::ptrdiff_t{limits::delay}) {
    throw Error(fmt::format("a delay must be from 1 to {} steps, not {}", limits::delay, steps), place());
  }
  const Value whole = broadcast(operand, delay_node.type());
  add_edge(whole.id(), delay_node.id(), {.delay = steps}, storage_->flow);
}

Value Graph::add_unconnected(const Op& op, const Type& type, std::string name, NodeAttributes attributes) {
  throw_if_cancelled();  // on behalf of everything that builds or transforms a graph
  check_shape(type.shape, place());
  if (size() == limits::nodes) throw Error(fmt::format("a graph can have at most {} nodes", limits::nodes), place());
  const NodeId id = add_vertex(storage_->flow);
  storage_->flow[id] = {op, type, std::move(attributes), std::move(name), place()};
  return node(id);
}

void Graph::require_own(const Value& value) const {
  if (value.graph() != *this) throw Error("values of two different graphs were combined", place());
}

}  // namespace weft
