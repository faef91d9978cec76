#include "weft/graph/compile/plan/program.hpp"

#include <algorithm>

#include "weft/graph/transform/rewrite.hpp"
#include "weft/graph/transform/simplify.hpp"

namespace weft {

Values Program::roots() const {
  Values all = outputs;
  for (const auto& [variable, next] : updates) all.insert(all.end(), {variable, next});
  return all;
}

Program Program::with_roots(const Values& roots) const {
  Program result = *this;
  auto root = roots.begin();
  for (Value& output : result.outputs) output = *root++;
  for (auto& [variable, next] : result.updates) {
    variable = *root++;
    next = *root++;
  }
  return result;
}

Program Program::expanded() const {
  Graph target(graph().options());
  return with_roots(rewrite(roots(), target, expand_formula));
}

Program Program::simplified() const {
  Graph target(graph().options());
  return with_roots(simplify(roots(), target));
}

Plan Plan::over(const Order& order, std::size_t batch, std::size_t window) {
  if (order.records() == 0) throw Error("the data has no rows");
  Plan plan{.batch = std::clamp<std::size_t>(batch, 1, order.records())};
  for (std::size_t record = 0; record < order.records(); ++record) {
    plan.longest = std::max(plan.longest, order.length(record));
  }
  plan.window = window == 0 ? plan.longest : std::min(window, plan.longest);
  plan.ragged =
      plan.batch > 1 && (order.records() % plan.batch != 0 || order.rows.size() != order.records() * plan.longest);
  return plan;
}

bool Plan::fits(const Order& order, std::size_t first, std::size_t count) const {
  if (streaming || first > order.records() || count > order.records() - first) return false;
  if (order.starts.back() > order.rows.size() || (!ragged && count % batch != 0)) return false;
  if (longest == 1) return order.starts[first + count] == first + count;
  const std::size_t shortest = ragged || batch == 1 ? 1 : longest;
  for (std::size_t record = first; record < first + count; ++record) {
    if (order.length(record) < shortest || order.length(record) > longest) return false;
  }
  return true;
}

}  // namespace weft
