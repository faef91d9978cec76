#pragma once

#include <map>

#include "weft/models/spec/functions.hpp"
#include "weft/models/spec/spec.hpp"

namespace weft {

/// The names that all expressions of a model file share: constants, groups, single columns, nets and plants.
class Names {
 public:
  /// What the equations of a net add to them.
  struct Local {
    std::function<std::optional<Term>(const Expression::Part&)> find;
    std::vector<std::string> names;
    std::string equation;
    /// Takes a guess at a part that fails, rather than throwing. Widths that are still being worked out need that.
    bool lenient = false;
  };

  explicit Names(const Entries<ExpressionSpec>& constants);
  Names(const Names&) = delete;
  Names& operator=(const Names&) = delete;
  ~Names() = default;

  /// Makes the columns of `learner` known, and its graph the one that expressions are built in.
  void attach(Learner& learner) { learner_ = &learner; }
  void add_group(const std::string& name, const std::vector<std::string>& patterns, const std::optional<Scale>& scale);
  /// A group, or a single column by its own name.
  Group group(const Text& name);
  void add_net(const Text& name, Net net);
  [[nodiscard]] Net& net(const Text& name);

  /// Whether an expression has called `net` on `group` itself, and got a value of this width.
  [[nodiscard]] bool has_mapped(const std::string& net, const std::string& group, std::size_t width) const;
  [[nodiscard]] const Table& table() const { return learner_->table(); }

  Term evaluate(const Expression& expression, Graph graph, const Local& local);
  Value value(const ExpressionSpec& expression);
  /// A number, or an expression of constants.
  double number(const ExpressionSpec& expression);
  std::vector<double> numbers(const ExpressionSpecs& expressions);
  std::size_t count(const ExpressionSpec& expression, std::size_t least = 0);

 private:
  Term evaluate_part(const Expression& expression, const Expression::Part& part, const std::vector<Term>& earlier,
                     Graph& graph, const Local& local);
  Term look_up(const Expression::Part& part, Graph& graph, const Local& local);
  Value call_net(const Expression::Part& call, const std::vector<Term>& arguments, Graph& graph);
  [[nodiscard]] bool is_column(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> column_names() const;
  /// Runs `action` unless `name` is already being worked out.
  template <class Action>
  auto without_cycles(const std::string& name, Action action);

  std::map<std::string, ExpressionSpec> constants_;
  std::map<std::string, Value> groups_;
  std::map<std::string, Net> nets_;
  struct NetCall {
    std::string net;
    Value x;
    std::size_t width;
  };
  std::vector<NetCall> net_calls_;
  std::size_t calls_made_ = 0;
  Learner* learner_ = nullptr;
  std::vector<std::string> open_;
};

Expression expression_of(const ExpressionSpec& expression);

/// The name as the table spells it.
std::string column_named(const Text& name, const Table& table);

/// Refuses a key that an expression could not name.
void require_name(const Text& name);

}  // namespace weft
