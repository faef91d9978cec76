#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

// What an ONNX file holds, as plain values. Only the reader and the writer know protobuf.
namespace weft::onnx {

using Integers = std::vector<std::int64_t>;
using Names = std::vector<std::string>;

/// The codes are ONNX's own. Every kind of integer reads as `integer`.
enum class Element : std::uint8_t { float32 = 1, integer = 7, text = 8, boolean = 9, float64 = 11 };

/// Refuses the types that have no place here, such as float16.
Element element_of(std::int64_t code);
inline bool is_float(Element element) { return element == Element::float32 || element == Element::float64; }

/// A few bytes can ask for any number of elements, so reading stops at these sizes.
inline constexpr std::size_t most_in_tensor = std::size_t{1} << 22;
inline constexpr std::size_t most_in_all = std::size_t{1} << 26;

/// The product of `sizes`, which must be within the limit.
std::size_t count_of(const Integers& sizes);

struct Array {
  Element element = Element::float32;
  Integers sizes;
  std::vector<double> numbers;
  /// Of text, what the numbers are indices of.
  std::shared_ptr<const Names> texts;
};

Array text_array(Names texts);

struct Dimension {
  /// Of a dimension that the caller chooses, -1.
  std::int64_t size = -1;
  std::string name;
};

/// An input or output of a graph. Of an output, the reader gives the name alone.
struct Port {
  std::string name;
  Element element = Element::float32;
  std::vector<Dimension> dimensions;
};

struct Body;
using Attribute = std::variant<std::monostate, std::int64_t, double, std::string, Integers, std::vector<double>, Names,
                               Array, std::shared_ptr<const Body>>;
using Attributes = std::map<std::string, Attribute>;

struct Node {
  std::string op;
  Names inputs;  // an empty name leaves an optional one out
  Names outputs;
  Attributes attributes;
  std::string name;
};

/// A graph: that of the file, or that of one step of a loop.
struct Body {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::map<std::string, Array> initializers;
  std::vector<Node> nodes;
};

struct Document {
  Body body;
  std::int64_t opset = 17;
  std::map<std::string, std::string> metadata;
};

/// `folder` is where external data lies.
Document decode(const std::string& bytes, const std::filesystem::path& folder);
/// A tensor that is stored by itself.
Array decode_array(const std::string& bytes);
std::string encode(const Document& document);

}  // namespace weft::onnx
