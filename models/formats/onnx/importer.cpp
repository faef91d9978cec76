#include "weft/models/formats/onnx/importer.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

namespace weft::onnx {
namespace {

const Tensor& find(const Scope& scope, const std::string& name) {
  const auto found = scope.find(name);
  if (found == scope.end()) throw Error(fmt::format("the tensor '{}' is used before it is made", name));
  return found->second;
}

const OpTable& all_ops() {
  static const OpTable ops = [] {
    OpTable all;
    for (const auto table : {elementwise_ops, layer_ops, ml_ops, recurrent_ops, selection_ops, shape_ops})
      all.merge(table());
    return all;
  }();
  return ops;
}

/// All at once, so that the user need not find them one by one.
void require_supported(const Body& body) {
  std::set<std::string> unsupported;
  for (const Node& node : body.nodes) {
    if (!all_ops().contains(node.op)) unsupported.insert(node.op);
  }
  if (unsupported.empty()) return;
  throw Error(
      fmt::format("it needs {}, which Weft does not import; docs/onnx.md lists the ops", fmt::join(unsupported, ", ")));
}

/// Text is there only as the labels of classes, which are picked and passed on.
void require_no_text(const Node& node, const Tensor& operand) {
  static const std::set<std::string> pass_it_on{
      "Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Gather", "ai.onnx.ml.ArrayFeatureExtractor"};
  if (operand.element == Element::text && !pass_it_on.contains(node.op)) throw Error("it is not supported for text");
}

auto weight_key(const Tensor& x, Shape shape) {
  return std::tuple(x.weight, weft::to_string(shape), boost::hash_range(x.numbers.begin(), x.numbers.end()));
}

/// The module that PyTorch's older exporter names, as "head.0" in "/head/head.0/MatMul", or else the kind of layer.
std::string layer_of(const Node& node) {
  std::string module = std::filesystem::path(node.name).parent_path().filename();
  if (is_plain(module)) return module;
  std::string kind = node.op == "Gemm" || node.op == "MatMul" ? "dense" : node.op;
  for (char& letter : kind) letter = static_cast<char>(std::tolower(letter));
  return kind;
}

}  // namespace

bool is_plain(const std::string& name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
  constexpr std::size_t longest = 200;
  return !name.empty() && name.size() <= longest && !name.starts_with('_') &&
         name.find_first_not_of(allowed) == std::string::npos;
}

// PyTorch's newer exporter numbers them as val_1 and so on.
bool is_named(const std::string& initializer) { return is_plain(initializer) && !initializer.starts_with("val_"); }

Tensors Importer::run(const Body& body, Scope scope) {
  require_supported(body);
  for (const auto& [name, array] : body.initializers) {
    // Exporters store thresholds, exponents and the like as initializers without axes.
    const bool is_weight = is_float(array.element) && !array.sizes.empty() && !statistics.contains(name);
    scope[name] = Tensor::known(array, is_weight ? name : "");
  }
  for (const Node& node : body.nodes) {
    try {
      for (const std::string& name : node.inputs) {
        if (name.empty()) continue;
        charge(find(scope, name));
        require_no_text(node, find(scope, name));
      }
      Call call(*this, node, scope);
      Tensors results = all_ops().at(node.op)(call);
      call.require_all_read();
      for (std::size_t n = 0; n < node.outputs.size(); ++n) {
        if (node.outputs[n].empty()) continue;
        if (n >= results.size()) throw Error(fmt::format("its output '{}' is not supported", node.outputs[n]));
        charge(results[n]);
        scope[node.outputs[n]] = std::move(results[n]);
      }
    } catch (const Error& error) {
      const std::string& label = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
      throw Error(fmt::format("{} '{}': {}", node.op, label, error.message()));
    }
  }
  Tensors outputs;
  for (const Port& port : body.outputs) charge(outputs.emplace_back(find(scope, port.name)));
  return outputs;
}

void Importer::charge(const Tensor& tensor) {
  elements += 1 + width_of(tensor.layout) + tensor.weight.size();  // a name is copied like the numbers
  if (elements > most_in_all) throw Error(fmt::format("its nodes read and write more than {} numbers", most_in_all));
  require_room(graph, 0);
}

bool Call::has(std::size_t input) const { return input < node_->inputs.size() && !node_->inputs[input].empty(); }

const Tensor& Call::input(std::size_t index) const {
  if (!has(index)) throw Error(fmt::format("input {} is missing", index));
  return find(*scope_, node_->inputs[index]);
}

Tensors Call::inputs() const {
  Tensors all{input(0)};
  while (all.size() < node_->inputs.size()) all.push_back(input(all.size()));
  return all;
}

const Tensor& Call::known(std::size_t index) const {
  if (input(index).is_known()) return input(index);
  throw Error(fmt::format("its input '{}' must be a constant or an initializer", node_->inputs[index]));
}

Integers Call::integers(std::size_t index) const {
  constexpr double largest = 0x1p62;  // as good as the largest integer, which stands for "to the end"
  if (known(index).element != Element::integer) throw Error(fmt::format("input {} must hold integers", index));
  Integers result;
  for (const double number : known(index).numbers) {
    result.push_back(static_cast<std::int64_t>(std::fmin(std::fmax(number, -largest), largest)));
  }
  return result;
}

std::optional<Integers> Call::list(const std::string& name, std::size_t index) {
  return has(index) ? integers(index) : attribute<Integers>(name);
}

void Call::refuse_attribute(const std::string& name) {
  throw Error(fmt::format("its setting of the attribute '{}' is not supported", name));
}

void Call::require_all_read() const {
  for (const auto& [name, content] : node_->attributes) {
    if (!read_.contains(name)) refuse_attribute(name);
  }
}

Tensor Call::apply(const std::string& op, const Tensors& operands, Attributes attributes) const {
  Node node{.op = op, .attributes = std::move(attributes)};
  Scope scope;
  for (const Tensor& operand : operands) {
    importer_->charge(operand);
    scope[node.inputs.emplace_back(std::to_string(node.inputs.size()))] = operand;
  }
  Call call(*importer_, node, scope);
  return all_ops().at(op)(call)[0];
}

Value Call::value(const Tensor& x, const std::string& role, std::optional<Shape> shape) {
  if (!x.is_known()) return x.value;
  x.require_no_free_size();
  const Type type{.shape = shape.value_or(x.numbers.size()), .precision = precision_of(x.element)};
  if (x.weight.empty()) return importer_->graph.constant(x.numbers, type);
  Value& weight = importer_->weights[weight_key(x, type.shape)];
  if (weight.empty()) {
    weight = importer_->graph.add({.name = weight_name(x.weight, role), .type = type, .values = x.numbers});
  }
  return weight;
}

Value Call::spread(const Tensor& x, const Layout& layout, const std::string& role) {
  // A weight is made first and repeated afterwards, so that its copies stay equal in training.
  Layout own = layout;
  for (std::size_t n = 0; n < own.size(); ++n) {
    const std::size_t from_end = own.size() - n;
    const bool is_repeated = from_end > x.rank() || x.layout[x.rank() - from_end].size == 1;
    if (is_repeated && own[n].rows.empty()) own[n] = {};
  }
  Tensor least = expanded(x, own);
  least = {own, x.element, value(least, role)};
  return least.value.width() == 1 ? least.value : expanded(least, layout).value;
}

Value Call::find_weight(const Tensor& x, Shape shape) const {
  const auto found = importer_->weights.find(weight_key(x, shape));
  return found == importer_->weights.end() ? Value() : found->second;
}

void Call::take_for_time(const Axis& axis) const {
  if (axis.rows.size() != 1 || importer_->time.value_or(axis.rows[0]) != axis.rows[0]) {
    throw Error("it takes the batch for time");
  }
  importer_->time = axis.rows[0];
}

std::string Call::weight_name(const std::string& initializer, const std::string& role) {
  Graph& graph = importer_->graph;
  std::string stem = initializer;
  if (!is_named(stem)) {
    if (layer_.empty()) layer_ = graph.next_name(layer_of(*node_));
    stem = layer_ + "." + role;
  }
  std::string name = graph.next_name(stem);
  while (!graph.find(Kind::variable, name).empty()) name = graph.next_name(stem);
  return name;
}

}  // namespace weft::onnx
