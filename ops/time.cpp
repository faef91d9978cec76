#include "weft/ops/time.hpp"

#include <fmt/core.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/ops/arithmetic.hpp"
#include "weft/ops/vectors.hpp"

namespace weft {
namespace {

void check_steps(const Value& x, std::size_t steps) {
  if (steps != 0 && steps <= limits::delay) return;
  throw Error(fmt::format("a delay must be from 1 to {} steps, not {}", limits::delay, steps), x.graph().place());
}

}  // namespace

Value prev(const Arg& x, std::size_t steps, const Operand& start) {
  check_steps(x, steps);
  Graph graph = x.graph();
  Value delayed = graph.add_delay(x.type());
  graph.connect(delayed, x, static_cast<std::ptrdiff_t>(steps));
  if (start.value.empty() && start.number == 0) return delayed;
  if (!start.value.empty() && start.value.width() != 1 && start.value.shape() != x.shape()) {
    throw Error(fmt::format("a start of shape {} does not fit a value of shape {}", to_string(start.value.shape()),
                            to_string(x.shape())),
                graph.place());
  }
  return where(convert(graph.step(), x.type().precision) < static_cast<double>(steps), start, delayed);
}

bool is_started_delay(const Value& node) {
  if (node.op() != where_op || node.operands()[2].op() != delay_op) return false;
  const Values compared = node.operands()[0].operands();
  return compared.size() == 2 && compared[0].type().axes == Axes::time &&
         uniform_constant(compared[1]) == node.operands()[2].delay();
}

Value taps(const Arg& x, std::size_t count) {
  check_steps(x, count);
  std::vector<Arg> delayed;
  for (std::size_t steps = 1; steps <= count; ++steps) delayed.emplace_back(prev(x, steps));
  return concat(delayed);
}

}  // namespace weft
