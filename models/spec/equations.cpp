#include "weft/models/spec/equations.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace weft {
namespace {

using Part = Expression::Part;
using Widths = std::map<std::string, std::size_t>;

class EquationNet {
 public:
  EquationNet(const Text& net, const Equations& equations, Names& names)
      : names_(&names), local_names_(names_in(equations)) {
    for (const auto& [name, expression] : equations) {
      require_name(name);
      if (name.text == "x") throw Error("'x' is the net's input, so it cannot be defined", name.place);
      equations_[name.text] = {expression_of(expression), name.place};
    }
    if (!equations_.contains("y")) {
      throw Error(fmt::format("net '{}' has no equation for its output, y", net.text), net.place);
    }
    std::map<std::string, bool> finished;
    for (const std::string& name : local_names_) order_from(name, finished);
  }

  Value operator()(const Value& x) {
    auto known = loop_widths_.find(x.width());
    if (known == loop_widths_.end()) known = loop_widths_.emplace(x.width(), find_widths(x)).first;
    Widths widths = known->second;
    return build(x, widths, false);
  }

 private:
  struct Equation {
    Expression expression;
    Place place;
  };

  /// Puts `root` in order after the equations that it reads within the same step: a depth-first search.
  void order_from(const std::string& root, std::map<std::string, bool>& finished) {
    if (!finished.emplace(root, false).second) return;
    std::vector<std::string> path{root};
    for (std::vector<std::size_t> next_part{0}; !path.empty();) {
      const std::vector<Part>& parts = equations_[path.back()].expression.parts;
      if (next_part.back() == parts.size()) {
        finished[order_.emplace_back(path.back())] = true;
        path.pop_back();
        next_part.pop_back();
        continue;
      }
      const Part& part = parts[next_part.back()++];
      if (part.kind != Part::Kind::name || !equations_.contains(part.text)) continue;
      has_delays_ = has_delays_ || part.delayed;
      if (part.delayed) continue;
      if (const auto [entry, is_new] = finished.emplace(part.text, false); is_new) {
        path.push_back(part.text);
        next_part.push_back(0);
      } else if (!entry->second) {
        throw Error(fmt::format("'{0}' depends on itself within one time step: {1} -> {0}", part.text,
                                fmt::join(std::ranges::find(path, part.text), path.end(), " -> ")),
                    part.place, fmt::format("write prev({}) to read the previous step's value", part.text));
      }
    }
  }

  /// The least widths that fit, for the names that are read before they are defined. Each trial settles one at least.
  Widths find_widths(const Value& x) {
    Widths widths;
    for (std::size_t trial = 0; has_delays_; ++trial) {
      Graph scratch({.precision = x.graph().options().precision});
      const Widths before = widths;
      build(scratch.input("net:x", x.shape()), widths, true);
      if (widths == before) break;
      if (trial <= widths.size() + 1) continue;
      const auto& [name, width] = *std::ranges::mismatch(widths, before).in1;
      throw Error(fmt::format("the width of '{}' grows without end", name), equations_[name].place,
                  "pass it through a layer or a slice within its loop");
    }
    return widths;
  }

  /// A trial takes the widths as guesses, and corrects them.
  Value build(const Value& x, Widths& widths, bool is_trial) {
    Graph graph = x.graph();
    std::map<std::string, Term> defined{{"x", x}};
    std::map<std::string, Value> declared;
    Names::Local local{.names = local_names_, .lenient = is_trial};
    local.names.emplace_back("x");
    local.find = [&](const Part& part) -> std::optional<Term> {
      const std::string& name = part.text;
      if (part.kind == Part::Kind::word) return std::nullopt;
      if (defined.contains(name)) return defined[name];
      if (!equations_.contains(name)) return std::nullopt;
      if (!declared.contains(name)) declared[name] = graph.declare(name, widths.try_emplace(name, 1).first->second);
      return declared[name];
    };

    for (const std::string& name : order_) {
      local.equation = name;
      const Term term = defined[name] = names_->evaluate(equations_[name].expression, graph, local);
      if (const auto* value = std::get_if<Value>(&term)) value->named(graph.qualified(name));
      if (!declared.contains(name)) continue;
      const Value value = as_value(term, graph);
      if (is_trial) {
        widths[name] = value.width();
      } else {
        graph.define(declared[name], value);
      }
    }
    return as_value(defined["y"], graph);
  }

  Names* names_;
  std::map<std::string, Equation> equations_;
  std::vector<std::string> local_names_;
  std::vector<std::string> order_;
  bool has_delays_ = false;
  std::map<std::size_t, Widths> loop_widths_;  // by the width of x
};

}  // namespace

Net net_of_equations(const Text& name, const Equations& equations, Names& names) {
  return {name.text,
          [net = std::make_shared<EquationNet>(name, equations, names)](const Value& x) { return (*net)(x); }};
}

}  // namespace weft
