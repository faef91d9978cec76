#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "weft/graph/ir/op.hpp"
#include "weft/graph/ir/value.hpp"

namespace weft {

/// Random starting values in ±limit. They depend on the seed, the member and the weight's name alone.
struct Uniform {
  double limit;
};

/// Starting values: random, one number for all elements, or every element (a matrix by rows).
using Init = std::variant<Uniform, double, std::vector<double>>;

/// Numbers that outlive one evaluation.
struct Variable {
  enum class Role : std::uint8_t {
    weight,
    frozen,           // a weight that training only reads; gradients still cross it
    state,            // a setting, or a result that a program leaves behind
    optimizer_state,  // what an optimiser remembers from one update to the next
  };

  [[nodiscard]] bool is_weight() const { return role == Role::weight || role == Role::frozen; }

  std::string name;
  Type type;
  Role role = Role::weight;
  /// A member after another, if the type varies over members.
  std::vector<double> values;
};

struct GraphOptions {
  Precision precision = Precision::float32;
  std::uint64_t seed = 0;
  /// How many copies of each weight there are, to be trained side by side.
  std::size_t members = 1;
};

/// A dataflow graph that describes one row. Copies of a `Graph` refer to the same nodes.
class Graph {
 public:
  explicit Graph(const GraphOptions& options = {});
  explicit Graph(std::shared_ptr<GraphStorage> storage) : storage_(std::move(storage)) {}
  bool operator==(const Graph&) const = default;
  /// A graph of its own, with the same nodes under the same numbers.
  [[nodiscard]] Graph clone() const;

  [[nodiscard]] const GraphOptions& options() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Value node(NodeId id) const { return {storage_, id}; }

  /// Data that differs from row to row. One name is one input.
  Value input(const std::string& name, Shape shape = {}, std::optional<Precision> precision = {},
              InputRole role = InputRole::data);
  /// A weight in the current scope. One name is one weight, which is how weights are shared.
  /// By default it starts within Glorot's limit, sqrt(6 / (rows + columns)).
  Value parameter(const std::string& name, Shape shape = {}, const std::optional<Init>& init = {});
  Value constant(double number);
  Value constant(const std::vector<double>& elements);
  Value constant(std::vector<double> elements, const Type& type);
  /// The number of steps since the record began.
  Value step();

  /// A value that can be used before `define` says what it is, which is how loops are written.
  Value declare(const std::string& name, Shape shape = {}, std::optional<Precision> precision = {});
  /// Refuses a loop that no delay breaks.
  void define(const Value& declared, const Arg& value);

  /// Patterns are those of `selects`. One that selects nothing is an error.
  [[nodiscard]] std::vector<std::string> weights(const std::string& pattern) const;
  [[nodiscard]] std::vector<std::string> weights() const;
  void freeze(const std::string& pattern);
  void release(const std::string& pattern);
  void initialize(const std::string& pattern, const Init& init);

  [[nodiscard]] const std::vector<Variable>& variables() const;
  [[nodiscard]] const Variable& variable(const std::string& name) const;
  /// The node of an input or a variable; empty if there is none of that name.
  [[nodiscard]] Value find(Kind kind, const std::string& name) const;
  /// Takes the values of one member, for all of them, or those of every member.
  void assign(const std::string& name, const std::vector<double>& values);

  /// While it lives, new weights are named under it.
  class Scope {
   public:
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    friend class Graph;
    Scope(std::shared_ptr<GraphStorage> storage, std::string path);
    std::shared_ptr<GraphStorage> storage_;
  };
  [[nodiscard]] Scope scope(const std::string& name);
  /// A scope that ignores those around it, so that a net has the same weights wherever it is called.
  [[nodiscard]] Scope root_scope(const std::string& name);
  [[nodiscard]] std::string qualified(const std::string& name) const;
  /// "dense", then "dense2" and so on. Counting starts again each time a scope is entered.
  std::string next_name(const std::string& stem);

  /// Where the nodes that come next were written.
  [[nodiscard]] const Place& place() const;
  void set_place(const Place& place);
  void set_place(std::source_location caller);

  // For ops and passes.

  /// The variable of that name, added if it is new.
  Value add(Variable variable);
  /// Checks that the types fit the op.
  Value add(const Op& op, const Type& type, const Values& operands, NodeAttributes attributes = {});
  /// A delay node. Its operand may be built later, from the node itself; `connect` supplies it.
  Value add_delay(const Type& type);
  void connect(const Value& delay_node, const Value& operand, std::ptrdiff_t steps);
  /// Every axis that a value of this graph can vary over.
  [[nodiscard]] Axes axes() const { return options().members > 1 ? Axes::all : Axes::data; }
  [[nodiscard]] const GraphStorage& storage() const { return *storage_; }

 private:
  Value add_unconnected(const Op& op, const Type& type, std::string name = {}, NodeAttributes attributes = {});
  [[nodiscard]] Value find_as(Kind kind, const std::string& name, const Type& type) const;
  void require_own(const Value& value) const;
  [[nodiscard]] std::size_t variable_index(const std::string& name) const;

  std::shared_ptr<GraphStorage> storage_;
};

/// The variable that `node` reads.
inline const Variable& variable_of(const Value& node) { return node.graph().variable(node.name()); }

}  // namespace weft
