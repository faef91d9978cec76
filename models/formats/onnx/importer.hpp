#pragma once

#include <functional>
#include <optional>
#include <set>

#include "weft/models/formats/onnx/tensor.hpp"

namespace weft::onnx {

using Scope = std::map<std::string, Tensor>;

/// What the nodes of one file share while they become a graph.
struct Importer {
  /// Adds the initializers of `body` and the results of its nodes to `scope`, and returns its outputs.
  Tensors run(const Body& body, Scope scope);
  /// Counts the elements of a tensor that is read or made against the limit.
  void charge(const Tensor& tensor);

  Graph graph;
  std::int64_t opset;
  /// The initializers that are no weights.
  std::set<std::string> statistics;
  /// The tensors that go only into the file's outputs, unchanged.
  std::set<std::string> final_tensors;
  /// The axis that is time, once a node has treated it so.
  std::optional<RowAxis> time;
  /// By initializer, shape and a hash of the numbers, so that a weight that the file uses twice is one weight.
  std::map<std::tuple<std::string, std::string, std::size_t>, Value> weights;
  std::size_t elements = 0;
};

/// One node that is being imported.
class Call {
 public:
  Call(Importer& importer, const Node& node, const Scope& scope) : importer_(&importer), node_(&node), scope_(&scope) {}

  [[nodiscard]] Importer& importer() const { return *importer_; }
  [[nodiscard]] const Node& node() const { return *node_; }
  [[nodiscard]] const Scope& scope() const { return *scope_; }

  [[nodiscard]] bool has(std::size_t input) const;
  [[nodiscard]] const Tensor& input(std::size_t index) const;
  [[nodiscard]] Tensors inputs() const;
  /// An input whose numbers must be in the file.
  [[nodiscard]] const Tensor& known(std::size_t index) const;
  [[nodiscard]] Integers integers(std::size_t index) const;
  /// A list that was the attribute `name` in older operator sets, and is an input in newer ones.
  std::optional<Integers> list(const std::string& name, std::size_t index);

  template <class Content>
  std::optional<Content> attribute(const std::string& name) {
    const auto found = node_->attributes.find(name);
    if (found == node_->attributes.end()) return std::nullopt;
    if (!std::holds_alternative<Content>(found->second)) refuse_attribute(name);
    read_.insert(name);
    return std::get<Content>(found->second);
  }
  std::int64_t integer(const std::string& name, std::int64_t usual) {
    return attribute<std::int64_t>(name).value_or(usual);
  }
  double number(const std::string& name, double usual) { return attribute<double>(name).value_or(usual); }
  /// Accepts an attribute that has no bearing on the result.
  void ignore(const std::string& name) { read_.insert(name); }
  /// Refuses any other value of an attribute.
  template <class Content>
  void require(const std::string& name, const Content& only) {
    if (attribute<Content>(name).value_or(only) != only) refuse_attribute(name);
  }
  [[noreturn]] static void refuse_attribute(const std::string& name);
  /// An attribute that the op has not asked for may change its meaning, so it is refused.
  void require_all_read() const;

  /// The result of another op, for one that is made of others.
  [[nodiscard]] Tensor apply(const std::string& op, const Tensors& operands, Attributes attributes = {}) const;

  /// The elements of `x` in the graph. A weight whose name in the file says nothing is named for its `role` here.
  Value value(const Tensor& x, const std::string& role = "weight", std::optional<Shape> shape = {});
  /// The same, broadcast to `layout`. A single element stays one.
  Value spread(const Tensor& x, const Layout& layout, const std::string& role = "weight");
  /// The weight that `value` has already made of `x`; empty if there is none.
  [[nodiscard]] Value find_weight(const Tensor& x, Shape shape) const;
  /// Refuses an axis other than that which earlier nodes took for time.
  void take_for_time(const Axis& axis) const;

 private:
  std::string weight_name(const std::string& initializer, const std::string& role);

  Importer* importer_;
  const Node* node_;
  const Scope* scope_;
  std::set<std::string> read_;
  std::string layer_;
};

/// Whether a name from a file can be that of a weight or a group as it stands.
bool is_plain(const std::string& name);
/// Whether the name of an initializer is its author's, and not one that the exporter made up.
bool is_named(const std::string& initializer);
inline Precision precision_of(Element element) {
  return element == Element::float32 ? Precision::float32 : Precision::float64;
}

/// By ONNX's name of an op, what gives its outputs.
using OpTable = std::map<std::string, std::function<Tensors(Call&)>>;
OpTable elementwise_ops();
OpTable layer_ops();
OpTable ml_ops();
OpTable recurrent_ops();
OpTable selection_ops();
OpTable shape_ops();

}  // namespace weft::onnx
