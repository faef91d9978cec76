#pragma once

#include <concepts>
#include <functional>
#include <string>

#include "weft/graph/ir/op.hpp"

// How to define an elementwise op, in the library or outside it.
namespace weft {

/// A function of one, two or three values, written with elementwise ops.
struct Formula {
  template <std::invocable<Value> F>
  Formula(F f) : arity(1), call([f](const Values& x) -> Value { return f(x[0]); }) {}
  template <std::invocable<Value, Value> F>
  Formula(F f) : arity(2), call([f](const Values& x) -> Value { return f(x[0], x[1]); }) {}
  template <std::invocable<Value, Value, Value> F>
  Formula(F f) : arity(3), call([f](const Values& x) -> Value { return f(x[0], x[1], x[2]); }) {}

  std::size_t arity;
  std::function<Value(const Values&)> call;
};

/// A function of the operands, the result `y` and the gradient `dy` at the result. It returns the gradient at a single
/// operand, or `Values` with one for each.
struct GradientRule {
  GradientRule() = default;
  template <std::invocable<Value, Value, Value> F>
  GradientRule(F f)
      : arity(1), call([f](const Values& x, const Value& y, const Value& dy) { return Values{f(x[0], y, dy)}; }) {}
  template <std::invocable<Value, Value, Value, Value> F>
  GradientRule(F f)
      : arity(2),
        call([f](const Values& x, const Value& y, const Value& dy) -> Values { return f(x[0], x[1], y, dy); }) {}
  template <std::invocable<Value, Value, Value, Value, Value> F>
  GradientRule(F f)
      : arity(3),
        call([f](const Values& x, const Value& y, const Value& dy) -> Values { return f(x[0], x[1], x[2], y, dy); }) {}

  std::size_t arity = 0;
  std::function<Values(const Values&, const Value&, const Value&)> call;
};

struct Elementwise {
  std::string name;
  Formula value;
  GradientRule gradient;
  Gate gate = Gate::none;
  /// False promises that the value and the slope are finite wherever the operands are.
  bool singular = true;
  /// For an op that is not singular: its value is finite even at an infinite operand.
  bool saturates = false;
};

/// The op works wherever a built-in one does: in both executors, under any derivative, and in saved models.
Op elementwise(Elementwise definition);

}  // namespace weft
