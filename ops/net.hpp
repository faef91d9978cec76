#pragma once

#include <functional>
#include <string>

#include "weft/graph/ir/graph.hpp"

namespace weft {

/// A function with weights, which are named under the net's name. Calls within one graph share weights, not state.
class Net {
 public:
  using Body = std::function<Value(const Value& x)>;

  Net(std::string name, Body body) : name_(std::move(name)), body_(std::move(body)) {}

  Value operator()(const Arg& x) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The same net, whose weights stay as they are unless a stage's `train` names them. Gradients still cross it.
  [[nodiscard]] Net frozen() const;
  /// The same function with weights of its own.
  [[nodiscard]] Net renamed(std::string name) const;

 private:
  std::string name_;
  Body body_;
  bool frozen_ = false;
};

}  // namespace weft
