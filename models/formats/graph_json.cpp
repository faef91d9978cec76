#include "weft/models/formats/graph_json.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/rewrite.hpp"
#include "weft/models/core/model.hpp"

namespace weft::storage {
namespace {

/// Two elements wide, since a sum over a single one would leave no trace.
Values formula_inputs(Graph& graph, std::size_t count) {
  Values inputs;
  while (inputs.size() < count) inputs.push_back(graph.input(std::to_string(inputs.size()), 2));
  return inputs;
}

/// A graph of the op's value, then of each operand's gradient. Its inputs are the operands, y and dy.
Json from_users_op(const Op& op) {
  if (!op->formula) throw Error(fmt::format("'{}' is not a built-in plant or op, so it cannot be saved", op->name));
  Graph traced({.precision = Precision::float64});
  Values x = formula_inputs(traced, op->arity + 2);
  const Value y = x[op->arity];
  const Value dy = x.back();
  x.resize(op->arity);
  Values roots = op->gradient(x, y, dy);
  for (Value& share : roots) share = share.empty() ? traced.constant(0) : share;
  roots.insert(roots.begin(), op->formula(x));

  Graph flat(traced.options());
  roots = rewrite(roots, flat, [](const Value& node, const Values& operands) {
    return is_builtin(node.op()) ? Value() : expand_formula(node, operands);
  });
  return {{"name", op->name}, {"gate", op->gate}, {"singular", op->singular}, {"graph", from_graph(roots, {})}};
}

/// The scalar formulas `roots` at `arguments`, which may have any shape and precision.
Values apply_formulas(const Values& roots, const Values& arguments) {
  Graph target = arguments[0].graph();
  std::map<std::string, Value> by_name;
  for (const Value& argument : arguments) by_name.emplace(std::to_string(by_name.size()), argument);
  return rewrite(roots, target, [&](const Value& node, const Values& x) {
    if (node.op() == input_op && by_name.contains(node.name())) return by_name[node.name()];
    if (node.op() == constant_op)
      return target.constant(node.attributes().elements, {.precision = arguments[0].type().precision});
    if (node.op()->kind != Kind::elementwise) throw Error("a saved op may use only its operands and elementwise ops");
    return node.op().apply({x.begin(), x.end()});
  });
}

Op to_users_op(const Json& json) {
  Graph graph({.precision = Precision::float64});
  if (json.at("graph").contains("ops")) throw Error("a saved op cannot define others");
  const Values roots = to_graph(json.at("graph"), graph, {});
  if (roots.size() < 2 || roots.size() > 4) throw Error("a saved op must have from 1 to 3 operands");
  return Op({.name = json.at("name"),
             .arity = roots.size() - 1,
             .formula = [roots](const Values& x) { return apply_formulas({roots[0]}, x)[0]; },
             .gradient =
                 [roots](Values x, const Value& y, const Value& dy) {
                   x.insert(x.end(), {y, dy});
                   return apply_formulas({roots.begin() + 1, roots.end()}, x);
                 },
             .gate = Gate(to_count(json.at("gate"), std::size_t(Gate::choice) + 1)),
             .singular = json.at("singular")});
}

/// A built-in op is known by its name, and any other by its position in `others`.
Op to_op(const Json& json, const std::vector<Op>& others) {
  if (!json.is_string()) return others[to_count(json, others.size())];
  const auto& name = json.get_ref<const std::string&>();
  const auto found = std::ranges::find_if(builtin_ops(), [&](const Op& op) { return op->name == name; });
  if (found == builtin_ops().end()) throw Error(fmt::format("the op '{}' is unknown", name));
  return *found;
}

/// The file has one list of numbers for either use.
NodeAttributes to_attributes(const Json& list, const Op& op) {
  NodeAttributes attributes;
  for (const Json& entry : list) {
    const double number = to_number(entry);
    if (op == constant_op) {
      attributes.elements.push_back(number);
    } else if (number >= 0 && number <= limits::elements && number == std::floor(number)) {
      attributes.offsets.push_back(static_cast<std::size_t>(number));
    } else {
      throw Error(fmt::format("the offset {} does not fit '{}'", number, op->name));
    }
  }
  return attributes;
}

/// The file tells a measurement by its name alone.
InputRole to_input_role(const std::string& name) {
  return name.starts_with(measurement_prefix) ? InputRole::measurement : InputRole::data;
}

Value to_node(const Json& json, Graph& graph, const std::vector<Op>& others, const Values& earlier) {
  const Op op = to_op(json.at("op"), others);
  const std::string name = json.value("name", "");
  const Type type{to_shape(json.at("shape")), Axes(to_count(json.at("axes"), std::size_t(graph.axes()) + 1)),
                  to_precision(json.at("precision"))};
  switch (op->kind) {
    case Kind::input: return graph.input(name, type.shape, type.precision, to_input_role(name));
    case Kind::variable: return graph.find(Kind::variable, graph.variable(name).name);
    case Kind::delay: return graph.add_delay(type).named(name);
    default: break;
  }
  Values operands;
  for (const Json& position : json.at("in")) operands.push_back(earlier[to_count(position, earlier.size())]);
  return graph.add(op, type, operands, to_attributes(json.value("attributes", Json::array()), op)).named(name);
}

}  // namespace

Json from_graph(const Values& roots, const std::vector<Op>& plants) {
  const Values nodes = evaluation_order(roots);
  std::vector<std::size_t> position(roots.empty() ? 0 : roots[0].graph().size());
  for (std::size_t n = 0; n < nodes.size(); ++n) position[nodes[n].id()] = n;
  const auto positions = [&](const Values& values) {
    Json list = Json::array();
    for (const Value& value : values) list.push_back(position[value.id()]);
    return list;
  };

  Json json{{"nodes", Json::array()}, {"roots", positions(roots)}};
  std::vector<Op> others = plants;
  for (const Value& node : nodes) {
    const Op op = node.op();
    if (!is_builtin(op) && std::ranges::count(others, op) == 0)
      json["ops"].push_back(from_users_op(others.emplace_back(op)));
    Json entry;
    entry["op"] = is_builtin(op) ? Json(op->name) : Json(std::size_t(std::ranges::find(others, op) - others.begin()));
    entry["shape"] = from_shape(node.shape());
    entry["axes"] = node.type().axes;
    entry["precision"] = to_string(node.type().precision);
    entry["in"] = positions(node.operands());
    if (!node.name().empty()) entry["name"] = node.name();
    if (node.delay() != 0) entry["delay"] = node.delay();
    const NodeAttributes attributes = node.attributes();
    for (const double number : attributes.elements) entry["attributes"].push_back(from_number(number));
    for (const std::size_t offset : attributes.offsets) entry["attributes"].push_back(static_cast<double>(offset));
    json["nodes"].push_back(std::move(entry));
  }
  return json;
}

Values to_graph(const Json& json, Graph& graph, const std::vector<Op>& plants) {
  std::vector<Op> others = plants;
  for (const Json& definition : json.value("ops", Json::array())) others.push_back(to_users_op(definition));
  Values nodes;
  const auto node_at = [&](const Json& position) { return nodes[to_count(position, nodes.size())]; };
  for (const Json& entry : json.at("nodes")) nodes.push_back(to_node(entry, graph, others, nodes));
  auto node = nodes.begin();
  for (const Json& entry : json.at("nodes")) {
    if (node->op() == delay_op) graph.connect(*node, node_at(entry.at("in").at(0)), entry.at("delay"));
    ++node;
  }
  Values roots;
  for (const Json& position : json.at("roots")) roots.push_back(node_at(position));
  return roots;
}

}  // namespace weft::storage
