#include "weft/ops/net.hpp"

#include <algorithm>

#include "weft/graph/ir/names.hpp"

namespace weft {

Value Net::operator()(const Arg& x) const {
  Graph graph = x.graph();
  const auto scope = graph.root_scope(name_);
  Value y = body_(x);
  const auto is_own = [&](const Variable& variable) { return selects(name_, variable.name); };
  if (frozen_ && std::ranges::any_of(graph.variables(), is_own)) graph.freeze(name_);
  return y;
}

Net Net::frozen() const {
  Net result = *this;
  result.frozen_ = true;
  return result;
}

Net Net::renamed(std::string name) const {
  Net result = *this;
  result.name_ = std::move(name);
  return result;
}

}  // namespace weft
