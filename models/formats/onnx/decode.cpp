// From the bytes of a file, which may be damaged, to a `Document`.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>
#include <numeric>

#include <fmt/format.h>
#include <onnx.pb.h>

#include "weft/graph/ir/error.hpp"
#include "weft/models/formats/onnx/document.hpp"

namespace weft::onnx {
namespace {

namespace fs = std::filesystem;
using ::onnx::AttributeProto;
using ::onnx::TensorProto;

static_assert(std::endian::native == std::endian::little, "ONNX stores raw numbers with the lowest byte first");

template <class Number>
std::vector<double> unpacked(const std::string& bytes) {
  std::vector<double> numbers(bytes.size() / sizeof(Number));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    Number number{};
    std::memcpy(&number, &bytes[i * sizeof(Number)], sizeof(Number));
    numbers[i] = static_cast<double>(number);
  }
  return numbers;
}

std::vector<double> listed_numbers(const TensorProto& tensor) {
  const auto widened = [](const auto& list) { return std::vector<double>(list.begin(), list.end()); };
  switch (tensor.data_type()) {
    case TensorProto::FLOAT: return widened(tensor.float_data());
    case TensorProto::DOUBLE: return widened(tensor.double_data());
    case TensorProto::INT64: return widened(tensor.int64_data());
    default: return widened(tensor.int32_data());
  }
}

struct Format {
  std::int64_t code;
  Element element;
  std::size_t bytes;
  std::vector<double> (*unpack)(const std::string&);
};

constexpr std::array<Format, 5> formats{{
    {TensorProto::FLOAT, Element::float32, 4, unpacked<float>},
    {TensorProto::DOUBLE, Element::float64, 8, unpacked<double>},
    {TensorProto::INT64, Element::integer, 8, unpacked<std::int64_t>},
    {TensorProto::INT32, Element::integer, 4, unpacked<std::int32_t>},
    {TensorProto::BOOL, Element::boolean, 1, unpacked<std::uint8_t>},
}};

const Format& format_of(std::int64_t code) {
  const auto* const found = std::ranges::find(formats, code, &Format::code);
  if (found != formats.end()) return *found;
  const bool has_name = code >= 0 && code <= TensorProto::DataType_MAX;
  throw Error(fmt::format("the element type {} is not supported; use FLOAT or DOUBLE",
                          has_name ? TensorProto::DataType_Name(static_cast<int>(code)) : std::to_string(code)));
}

std::string external_bytes(const TensorProto& tensor, std::size_t size, const fs::path& folder) {
  std::map<std::string, std::string> entries{{"offset", "0"}};
  for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();

  // A file from elsewhere must not be able to copy any other file on this machine into its weights.
  const fs::path name = entries["location"];
  std::error_code missing;
  if (name != name.filename() || !fs::is_regular_file(fs::symlink_status(folder / name, missing))) {
    throw Error(fmt::format("its data is in '{}', which is not a plain file in the model's own folder", name.string()));
  }
  const std::string_view digits = entries["offset"];
  std::streamoff offset = -1;
  std::from_chars(digits.begin(), digits.end(), offset);
  std::string bytes(size, '\0');
  std::ifstream file(folder / name, std::ios::binary);
  if (offset < 0 || !file.seekg(offset).read(bytes.data(), std::ssize(bytes))) {
    throw Error(fmt::format("'{}' does not hold its {} bytes at offset {}", name.string(), size, digits));
  }
  return bytes;
}

Port to_input(const ::onnx::ValueInfoProto& info) {
  if (!info.type().has_tensor_type()) throw Error(fmt::format("the input '{}' is not a tensor", info.name()));
  Port port{info.name(), element_of(info.type().tensor_type().elem_type())};
  for (const auto& dimension : info.type().tensor_type().shape().dim()) {
    port.dimensions.push_back({dimension.has_dim_value() ? dimension.dim_value() : -1, dimension.dim_param()});
  }
  return port;
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

class Decoder {
 public:
  explicit Decoder(fs::path folder) : folder_(std::move(folder)) {}

  Array array(const TensorProto& tensor) try {
    if (tensor.data_type() == TensorProto::STRING && tensor.dims_size() == 1)
      return text_array({tensor.string_data().begin(), tensor.string_data().end()});
    const Format& format = format_of(tensor.data_type());
    Array array{format.element, {tensor.dims().begin(), tensor.dims().end()}};
    const std::size_t count = count_of(array.sizes);
    total_ += count;
    if (total_ > most_in_all) throw Error(fmt::format("the file holds more than {} numbers", most_in_all));
    if (tensor.data_location() == TensorProto::EXTERNAL) {
      array.numbers = format.unpack(external_bytes(tensor, count * format.bytes, folder_));
    } else {
      array.numbers = tensor.has_raw_data() ? format.unpack(tensor.raw_data()) : listed_numbers(tensor);
    }
    if (array.numbers.size() != count) {
      throw Error(fmt::format("its shape needs {} numbers, but it has {}", count, array.numbers.size()));
    }
    return array;
  } catch (const Error& error) {
    throw Error(fmt::format("tensor '{}': {}", tensor.name(), error.message()));
  }

  /// Bodies nest no deeper than protobuf parses, which is 100 messages.
  Body body(const ::onnx::GraphProto& graph) {
    Body body;
    for (const TensorProto& tensor : graph.initializer()) body.initializers[tensor.name()] = array(tensor);
    for (const auto& input : graph.input()) {
      // Older files list their weights among the inputs.
      if (!body.initializers.contains(input.name())) body.inputs.push_back(to_input(input));
    }
    for (const auto& output : graph.output()) body.outputs.push_back({output.name()});
    for (const auto& node : graph.node()) {
      body.nodes.push_back({.op = is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type(),
                            .inputs = {node.input().begin(), node.input().end()},
                            .outputs = {node.output().begin(), node.output().end()},
                            .name = node.name()});
      for (const AttributeProto& entry : node.attribute())
        body.nodes.back().attributes[entry.name()] = attribute(entry);
    }
    return body;
  }

 private:
  Attribute attribute(const AttributeProto& entry) {
    switch (entry.type()) {
      case AttributeProto::INT: return entry.i();
      case AttributeProto::FLOAT: return double{entry.f()};
      case AttributeProto::STRING: return entry.s();
      case AttributeProto::INTS: return Integers(entry.ints().begin(), entry.ints().end());
      case AttributeProto::FLOATS: return std::vector<double>(entry.floats().begin(), entry.floats().end());
      case AttributeProto::STRINGS: return Names(entry.strings().begin(), entry.strings().end());
      case AttributeProto::TENSOR: return array(entry.t());
      case AttributeProto::GRAPH: return std::make_shared<const Body>(body(entry.g()));
      default: return {};
    }
  }

  fs::path folder_;
  std::size_t total_ = 0;
};

}  // namespace

Element element_of(std::int64_t code) { return format_of(code).element; }

Array text_array(Names texts) {
  Array array{Element::text, {std::ssize(texts)}, std::vector<double>(count_of({std::ssize(texts)}))};
  std::iota(array.numbers.begin(), array.numbers.end(), 0);
  array.texts = std::make_shared<const Names>(std::move(texts));
  return array;
}

std::size_t count_of(const Integers& sizes) {
  constexpr std::size_t most_axes = 8;
  if (sizes.size() > most_axes) throw Error(fmt::format("a tensor has more than {} axes", most_axes));
  // An axis of size 0 does not excuse the others, since work is done along each.
  double count = 1;
  for (const std::int64_t size : sizes) count *= static_cast<double>(std::max<std::int64_t>(size, 1));
  if (count > most_in_tensor || std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0; })) {
    throw Error(
        fmt::format("shape [{}] is negative or has more than {} elements", fmt::join(sizes, ", "), most_in_tensor));
  }
  return std::ranges::count(sizes, 0) == 0 ? static_cast<std::size_t>(count) : 0;
}

Document decode(const std::string& bytes, const fs::path& folder) {
  ::onnx::ModelProto model;
  if (!model.ParseFromString(bytes) || !model.has_graph()) throw Error("it is damaged, or not an ONNX file");
  Document document{.body = Decoder(folder).body(model.graph()), .opset = 0};
  for (const auto& set : model.opset_import()) {
    if (is_standard(set.domain())) document.opset = set.version();
  }
  if (model.opset_import().empty()) throw Error("it is damaged: it names no operator set");
  for (const auto& entry : model.metadata_props()) document.metadata[entry.key()] = entry.value();
  return document;
}

Array decode_array(const std::string& bytes) {
  TensorProto tensor;
  if (!tensor.ParseFromString(bytes) || tensor.data_location() == TensorProto::EXTERNAL) {
    throw Error("it is damaged, or not an ONNX tensor");
  }
  return Decoder({}).array(tensor);
}

}  // namespace weft::onnx
