// From a `Document` to the bytes of a file.

#include <limits>

#include <onnx.pb.h>

#include "weft/graph/ir/error.hpp"
#include "weft/models/formats/onnx/document.hpp"

namespace weft::onnx {
namespace {

using ::onnx::AttributeProto;

void put(const Body& body, ::onnx::GraphProto& graph);

void put(const Array& array, ::onnx::TensorProto& tensor) {
  tensor.set_data_type(static_cast<int>(array.element));
  tensor.mutable_dims()->Assign(array.sizes.begin(), array.sizes.end());
  for (const double number : array.numbers) {
    switch (array.element) {
      case Element::float32: tensor.add_float_data(static_cast<float>(number)); break;
      case Element::float64: tensor.add_double_data(number); break;
      case Element::integer: tensor.add_int64_data(static_cast<std::int64_t>(number)); break;
      case Element::text: tensor.add_string_data(array.texts->at(static_cast<std::size_t>(number))); break;
      case Element::boolean: tensor.add_int32_data(static_cast<std::int32_t>(number)); break;
    }
  }
}

void put(const Port& port, ::onnx::ValueInfoProto& info) {
  info.set_name(port.name);
  auto& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int>(port.element));
  auto& shape = *type.mutable_shape();
  for (const auto& [size, name] : port.dimensions) {
    size < 0 ? shape.add_dim()->set_dim_param(name) : shape.add_dim()->set_dim_value(size);
  }
}

/// Stores an attribute's value, and returns its type.
struct AttributeWriter {
  auto operator()(std::monostate) const { return AttributeProto::UNDEFINED; }
  auto operator()(std::int64_t number) const {
    entry->set_i(number);
    return AttributeProto::INT;
  }
  auto operator()(double number) const {
    entry->set_f(static_cast<float>(number));
    return AttributeProto::FLOAT;
  }
  auto operator()(const std::string& text) const {
    entry->set_s(text);
    return AttributeProto::STRING;
  }
  auto operator()(const Integers& numbers) const {
    entry->mutable_ints()->Assign(numbers.begin(), numbers.end());
    return AttributeProto::INTS;
  }
  auto operator()(const std::vector<double>& numbers) const {
    for (const double number : numbers) entry->add_floats(static_cast<float>(number));
    return AttributeProto::FLOATS;
  }
  auto operator()(const Names& names) const {
    entry->mutable_strings()->Assign(names.begin(), names.end());
    return AttributeProto::STRINGS;
  }
  auto operator()(const Array& array) const {
    put(array, *entry->mutable_t());
    return AttributeProto::TENSOR;
  }
  auto operator()(const std::shared_ptr<const Body>& body) const {
    entry->mutable_g()->set_name("step");
    put(*body, *entry->mutable_g());
    return AttributeProto::GRAPH;
  }

  AttributeProto* entry;
};

void put(const Node& node, ::onnx::NodeProto& proto) {
  proto.set_op_type(node.op);
  if (!node.name.empty()) proto.set_name(node.name);
  proto.mutable_input()->Assign(node.inputs.begin(), node.inputs.end());
  proto.mutable_output()->Assign(node.outputs.begin(), node.outputs.end());
  for (const auto& [name, value] : node.attributes) {
    AttributeProto* const entry = proto.add_attribute();
    entry->set_name(name);
    entry->set_type(std::visit(AttributeWriter{entry}, value));
  }
}

void put(const Body& body, ::onnx::GraphProto& graph) {
  for (const Port& port : body.inputs) put(port, *graph.add_input());
  for (const Port& port : body.outputs) put(port, *graph.add_output());
  for (const Node& node : body.nodes) put(node, *graph.add_node());
  for (const auto& [name, array] : body.initializers) {
    ::onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(name);
    put(array, tensor);
  }
}

}  // namespace

std::string encode(const Document& document) {
  constexpr std::int64_t format_version = 8;  // that came with operator set 17
  ::onnx::ModelProto model;
  model.set_ir_version(format_version);
  model.set_producer_name("weft");
  model.add_opset_import()->set_version(document.opset);
  for (const auto& [key, value] : document.metadata) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  model.mutable_graph()->set_name("model");
  put(document.body, *model.mutable_graph());
  if (model.ByteSizeLong() > std::numeric_limits<int>::max()) {
    throw Error("the model takes more than the 2 GiB that an ONNX file can hold");
  }
  return model.SerializeAsString();
}

}  // namespace weft::onnx
