#pragma once

#include <cstdint>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

#include "weft/graph/ir/error.hpp"
#include "weft/graph/ir/type.hpp"

// Errors should point at the user's line, so calls made inside the library leave no place of their own.
#ifdef WEFT_BUILDING_LIBRARY
#define WEFT_CALLER std::source_location()
#else
#define WEFT_CALLER std::source_location::current()
#endif

namespace weft {

class Graph;
class Op;
struct GraphStorage;

using NodeId = std::size_t;

/// Who supplies an input's numbers.
enum class InputRole : std::uint8_t {
  data,
  measurement,   // the data, but during a warm-up only
  noise,         // the trainer, anew for each pass
  padding_mask,  // the compiler: 1 at the rows and steps that exist, and 0 at the padding
};

/// What a node needs besides its op and its operands.
struct NodeAttributes {
  /// Of a constant: every element, or one number for all of them.
  std::vector<double> elements;
  /// Where a slice begins in its operand, or each operand of a concatenation in the result.
  std::vector<std::size_t> offsets;
  InputRole role = InputRole::data;
};

/// A cheap handle to one node. It keeps its graph alive. A default-constructed value is empty.
class Value {
 public:
  Value() = default;
  Value(std::shared_ptr<GraphStorage> storage, NodeId id) : storage_(std::move(storage)), id_(id) {}

  /// Not a conversion to bool, since `if (a < b)` on values should not compile.
  [[nodiscard]] bool empty() const { return storage_ == nullptr; }
  [[nodiscard]] bool is(const Value& other) const { return storage_ == other.storage_ && id_ == other.id_; }

  [[nodiscard]] Graph graph() const;
  [[nodiscard]] NodeId id() const { return id_; }
  [[nodiscard]] Op op() const;
  [[nodiscard]] Type type() const;
  [[nodiscard]] Shape shape() const { return type().shape; }
  [[nodiscard]] std::size_t width() const { return shape().size(); }
  [[nodiscard]] bool varies_over(Axes axes) const { return overlap(type().axes, axes); }
  [[nodiscard]] std::vector<Value> operands() const;
  [[nodiscard]] NodeAttributes attributes() const;
  /// For a delay node, the steps by which it lags its operand. Negative for an advance.
  [[nodiscard]] std::ptrdiff_t delay() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] Place place() const;

  /// Labels the node in drawings and messages, unless it has a name already.
  Value named(const std::string& name) const;  // NOLINT(modernize-use-nodiscard): labelling is the point

 private:
  [[nodiscard]] GraphStorage& storage() const;

  std::shared_ptr<GraphStorage> storage_;
  NodeId id_ = 0;
};

using Values = std::vector<Value>;

/// A value as a function's argument. Converting to it tells the graph which line of the user's code is building.
struct Arg : Value {
  Arg(const Value& value, std::source_location caller = WEFT_CALLER);
};

/// An argument that may also be a plain number.
struct Operand {
  Operand(const Value& argument, std::source_location caller = WEFT_CALLER) : value(Arg(argument, caller)) {}
  Operand(double constant) : number(constant) {}

  Value value;
  double number = 0;
};

}  // namespace weft
