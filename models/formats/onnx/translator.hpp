#pragma once

#include "weft/graph/ir/graph.hpp"
#include "weft/models/formats/onnx/document.hpp"

namespace weft::onnx {

/// Whether `node` is an op that has a formula, but that ONNX knows as it stands.
bool has_own_op(const Value& node);

/// Writes one step of a graph of one member as ONNX nodes. A value becomes a tensor of its own shape, with the batch
/// as an axis in front if it varies over rows or time.
class Translator {
 public:
  /// Weights go to `initializers`.
  explicit Translator(std::map<std::string, Array>& initializers) : initializers_(&initializers) {}

  /// Nodes go to `body` from now on, and the batch is the first axis of the tensor `rows`.
  void write_to(Body& body, std::string rows);

  /// Says which tensor holds an input, a delay or the step.
  void bind(const Value& node, std::string tensor) { tensors_[node.id()] = std::move(tensor); }
  /// Writes what `roots` need, as far back as the nodes that are bound.
  void translate(const Values& roots);
  [[nodiscard]] const std::string& tensor_of(const Value& node) const { return tensors_.at(node.id()); }

  std::string new_name(const std::string& stem);
  std::string emit(const std::string& op, Names inputs, Attributes attributes = {});
  std::string number(double value, Precision precision);
  std::string integers(const Integers& numbers);
  std::string zeros(const Type& type);
  std::string cast(const std::string& tensor, Precision precision);
  /// By default along the axis after the batch.
  std::string slice(const std::string& tensor, std::size_t begin, std::size_t end, std::int64_t axis = 1);

 private:
  std::string node(const Value& node);
  std::string variable(const Value& node);
  std::string elementwise(const Value& node);
  std::string instruction(const Value& node, const Names& x);
  std::string precise_atan(const std::string& x);
  std::string product(const Value& node);
  std::string reduction(const Value& node);
  std::string embedding(const Value& node);

  std::string constant(Array array);
  std::string shape_of(const Type& type);
  std::string with_rank(const std::string& tensor, const Type& from, Shape to);
  std::string repeated(const std::string& tensor, const Type& from, const Type& to);

  std::map<std::string, Array>* initializers_;
  Body* body_ = nullptr;
  std::string rows_;
  std::map<NodeId, std::string> tensors_;
  std::size_t names_given_ = 0;
};

inline Element element_of(Precision precision) {
  return precision == Precision::float32 ? Element::float32 : Element::float64;
}

/// Without the batch.
Integers sizes_of(Shape shape);

}  // namespace weft::onnx
