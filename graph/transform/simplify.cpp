#include "weft/graph/transform/simplify.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <unordered_map>

#include <boost/container_hash/hash.hpp>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/transform/rewrite.hpp"

namespace weft {
namespace {

/// Two embeddings that do not overlap add up to one. The gradients of a vector's slices have this form.
Value merge_embeddings(const Values& terms) {
  std::multimap<std::size_t, Value> pieces;
  for (const Value& term : terms) {
    if (term.op() != embed_op || term.type() != terms[0].type()) return {};
    const std::vector<std::size_t> offsets = term.attributes().offsets;
    const Values parts = term.operands();
    for (std::size_t i = 0; i < parts.size(); ++i) pieces.emplace(offsets[i], parts[i]);
  }
  Values parts;
  std::vector<std::size_t> offsets;
  for (const auto& [first, part] : pieces) {
    if (!parts.empty() && first < offsets.back() + parts.back().width()) return {};
    offsets.push_back(first);
    parts.push_back(part);
  }
  return embed(parts, offsets, terms[0].width());
}

/// The operand that an instruction passes on unchanged, if there is one.
Value identity(Instruction instruction, const Values& x) {
  const auto is_one = [](const Value& v) { return uniform_constant(v) == 1.0; };
  switch (instruction) {
    case Instruction::copy: return x[0];
    case Instruction::multiply:
      if (is_one(x[0])) return x[1];
      [[fallthrough]];
    case Instruction::divide: return is_one(x[1]) ? x[0] : Value();
    case Instruction::select:
      if (const auto condition = uniform_constant(x[0])) return *condition != 0 ? x[1] : x[2];
      return {};
    case Instruction::add: return merge_embeddings(x);
    default: return {};
  }
}

class Simplifier {
 public:
  explicit Simplifier(Graph target) : target_(std::move(target)) {}

  Value operator()(const Value& node, const Values& x) {
    const Op op = node.op();
    switch (op->kind) {
      case Kind::input:
      case Kind::variable:
      case Kind::delay: return {};
      case Kind::elementwise:
        if (op->formula) break;
        if (const auto number = folded(op->instruction, x)) {
          return unique(constant_op, node.type(), {}, {.elements = {round_to(node.type().precision, *number)}});
        }
        if (const Value same = identity(op->instruction, x); !same.empty()) return as(same, node.type());
        break;
      case Kind::slice:
      case Kind::embed:
        if (x[0].shape() == node.shape()) return as(x[0], node.type());
        break;
      default: break;
    }
    return unique(op, node.type(), x, node.attributes()).named(node.name());
  }

 private:
  static std::optional<double> folded(Instruction instruction, const Values& x) {
    std::array<double, 3> numbers{};
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto number = uniform_constant(x[i]);
      if (!number) return std::nullopt;
      numbers.at(i) = *number;
    }
    return compute(instruction, numbers[0], numbers[1], numbers[2]);
  }

  Value as(const Value& x, const Type& type) { return x.type() == type ? x : unique(copy_op, type, {x}, {}); }

  /// Adds the node unless an equal one is there. Numbers are compared as bits, which tells 0 from -0.
  Value unique(const Op& op, const Type& type, const Values& operands, const NodeAttributes& attributes) {
    std::vector<std::uint64_t> key{
        std::bit_cast<std::uintptr_t>(op.operator->()), type.shape.rows,
        type.shape.is_matrix ? type.shape.columns : 0,  static_cast<std::uint64_t>(type.axes),
        static_cast<std::uint64_t>(type.precision),     operands.size()};
    for (const Value& operand : operands) key.push_back(operand.id());
    key.insert(key.end(), attributes.offsets.begin(), attributes.offsets.end());
    for (const double number : attributes.elements) key.push_back(std::bit_cast<std::uint64_t>(number));
    Value& known = seen_[std::move(key)];
    if (known.empty()) known = target_.add(op, type, operands, attributes);
    return known;
  }

  Graph target_;
  std::unordered_map<std::vector<std::uint64_t>, Value, boost::hash<std::vector<std::uint64_t>>> seen_;
};

}  // namespace

Values simplify(const Values& roots, Graph& target) { return rewrite(roots, target, Simplifier(target)); }

}  // namespace weft
