#include "weft/models/formats/onnx/statistics.hpp"

#include <algorithm>

#include "weft/models/formats/onnx/importer.hpp"

namespace weft::onnx {
namespace {

bool is_among(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, node.op) != ops.end();
}

bool is_layer(const Node& node) {
  return is_among(node, {"MatMul", "Gemm", "RNN", "GRU", "LSTM", "Scan", "Loop", "ai.onnx.ml.LinearRegressor",
                         "ai.onnx.ml.LinearClassifier"});
}

bool keeps_numbers(const Node& node) {
  return is_among(node, {"Identity", "Cast", "CastLike", "Reshape", "Squeeze", "Unsqueeze", "Expand", "Transpose"});
}

/// How far the data has come on its way to a tensor.
enum class Stage : std::uint8_t { no_data, before_layers, after_layer };

struct Origin {
  Stage stage = Stage::no_data;
  const Node* maker = nullptr;  // the last that changed the numbers
  std::string initializer;      // of a tensor without data that is little more than one
};

class Survey {
 public:
  explicit Survey(const Body& body) : body_(body) {
    for (const Port& input : body.inputs) origins_[input.name].stage = Stage::before_layers;
    for (const auto& [name, array] : body.initializers) {
      if (!array.sizes.empty()) origins_[name].initializer = name;
    }
    for (const Node& node : body.nodes) visit(node);
    for (const Port& output : body.outputs) find_output_scaling(origins_[output.name].maker);
    statistics.erase("");
  }

  std::set<std::string> statistics;

 private:
  void visit(const Node& node) {
    Origin result{.maker = &node};
    for (const std::string& name : node.inputs) result.stage = std::max(result.stage, origins_[name].stage);
    if (node.op == "Shape" || node.inputs.empty()) {
      result.stage = Stage::no_data;
    } else if (keeps_numbers(node)) {
      result = origins_[node.inputs[0]];
    } else if (result.stage == Stage::no_data) {
      // The root of a variance, which may first be kept away from zero.
      if (is_among(node, {"Add", "Max", "Sqrt"})) result.initializer = origins_[node.inputs[0]].initializer;
      if (node.op == "Sqrt") statistics.insert(result.initializer);
    } else if (is_layer(node)) {
      result.stage = Stage::after_layer;
    } else if (is_among(node, {"Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Clip"})) {
      for (const std::string& name : node.inputs) {
        const std::string& initializer = origins_[name].initializer;
        if (initializer.empty()) continue;
        if (result.stage == Stage::before_layers || !is_gain_or_bias(node, initializer)) statistics.insert(initializer);
      }
    }
    for (const std::string& name : node.outputs) origins_[name] = result;
  }

  /// A single number that the exporter has only numbered is part of a formula, unless it is a layer's bias.
  bool is_gain_or_bias(const Node& node, const std::string& initializer) {
    if (!is_among(node, {"Add", "Mul"})) return false;
    if (body_.initializers.at(initializer).numbers.size() > 1 || is_named(initializer)) return true;
    const Node* before = maker_of_data(node);
    return node.op == "Add" && before != nullptr && (is_layer(*before) || before->op == "Add");
  }

  const Node* maker_of_data(const Node& node) {
    const auto has_data = [&](const std::string& name) { return origins_[name].stage != Stage::no_data; };
    const auto data = std::ranges::find_if(node.inputs, has_data);
    return data == node.inputs.end() ? nullptr : origins_[*data].maker;
  }

  /// A last factor, and the offset after it, bring the result into the user's units.
  void find_output_scaling(const Node* last) {
    const Node* product = last != nullptr && last->op == "Add" ? maker_of_data(*last) : last;
    const auto is_initializer = [&](const std::string& name) { return !origins_[name].initializer.empty(); };
    if (product == nullptr || product->op != "Mul" || std::ranges::none_of(product->inputs, is_initializer)) return;
    for (const Node* node : {product, last}) {
      for (const std::string& name : node->inputs) statistics.insert(origins_[name].initializer);
    }
  }

  const Body& body_;
  std::map<std::string, Origin> origins_;
};

}  // namespace

std::set<std::string> find_statistics(const Body& body) {
  // A formula without layers has nothing else to train.
  return std::ranges::any_of(body.nodes, is_layer) ? Survey(body).statistics : std::set<std::string>();
}

}  // namespace weft::onnx
