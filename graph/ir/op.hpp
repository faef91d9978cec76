#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "weft/graph/ir/instruction.hpp"
#include "weft/graph/ir/value.hpp"

namespace weft {

/// All that passes and back ends know of an op.
enum class Kind : std::uint8_t {
  input,
  variable,
  constant,
  step,         // the number of steps since the record began
  elementwise,  // operands are repeated to fill the node's shape and axes
  product,
  reduction,  // over the elements and axes that the operand has and the node lacks
  slice,
  embed,  // places its operands at ascending offsets; the rest is zero
  delay,
  plant,  // calls out to a simulator, once for all rows
};

/// The three products, which are each other's gradients.
enum class Product : std::uint8_t { matrix_vector, vector_matrix, outer };
enum class Reduction : std::uint8_t { sum, max };

/// Whether an op can discard an operand, which then gets a gradient of exactly zero.
enum class Gate : std::uint8_t {
  none,
  kink,    // discards infinities but not NaN, as min and max do
  choice,  // discards anything
};

struct OpRecord {
  std::string name;
  Kind kind = Kind::elementwise;
  std::size_t arity = 0;

  /// An elementwise op is one instruction or, if `formula` is set, a composition of other elementwise ops.
  Instruction instruction = Instruction::copy;
  std::function<Value(const Values& x)> formula;
  Product product = Product::matrix_vector;
  Reduction reduction = Reduction::sum;
  /// For a plant: fills `outcomes` from `actions`, both stored a row after another.
  std::function<void(std::span<const double> actions, std::span<double> outcomes)> simulate;

  /// What each operand receives of `dy`, the gradient at the result `y`; an empty value for nothing. The pass sums or
  /// repeats each share to fit its operand. An op without a rule stops the gradient.
  std::function<Values(const Values& x, const Value& y, const Value& dy)> gradient;
  Gate gate = Gate::none;
  /// The value or the slope can be infinite or NaN at moderate operands.
  bool singular = false;
  /// The value can be finite at an infinite operand, as that of tanh is. Singular ops are taken to be so too.
  bool saturates = false;
};

/// A handle to an op's record.
class Op {
 public:
  Op() = default;
  explicit Op(OpRecord record) : record_(std::make_shared<const OpRecord>(std::move(record))) {}

  const OpRecord* operator->() const { return record_.get(); }
  bool operator==(const Op&) const = default;

  /// Applies an elementwise op. Shapes must be equal, or of one element.
  [[nodiscard]] Value apply(const std::vector<Operand>& operands) const;
  Value operator()(const Operand& a) const { return apply({a}); }
  Value operator()(const Operand& a, const Operand& b) const { return apply({a, b}); }
  Value operator()(const Operand& a, const Operand& b, const Operand& c) const { return apply({a, b, c}); }

 private:
  std::shared_ptr<const OpRecord> record_;
};

/// Lists one of the library's own ops, which files then refer to by name alone.
Op builtin(Op op);
Op builtin(OpRecord record);
const std::vector<Op>& builtin_ops();
bool is_builtin(const Op& op);

/// The formula of `node`'s op in a graph of its own, where operand n is node n.
Value trace_formula(const Value& node);

}  // namespace weft
