#include "weft/graph/runtime/evaluate.hpp"

#include <algorithm>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/rewrite.hpp"

namespace weft {
namespace {

/// Causal values get a plan that does not depend on the data, so a row's bits do not depend on the rows around it.
Plan choose_plan(const Values& values, const Order& order) {
  constexpr std::size_t rows_side_by_side = 64;
  if (!is_causal(values)) return Plan::over(order, order.records(), 0);
  if (!depends_on_time(values)) return {.batch = rows_side_by_side, .ragged = true};
  return {.longest = std::max<std::size_t>(2, Plan::over(order, 1, 0).longest)};
}

}  // namespace

Order natural_order(const Values& roots, const Data& data) {
  if (data.records.empty() && depends_on_time(roots)) {
    throw Error("this graph reads earlier steps, but its rows are not declared a sequence", {},
                "give the lengths of the records in Data::records");
  }
  Values inputs = dependencies(roots, Kind::input);
  // A gradient can be a sum over rows and yet read no input, so the graph's other inputs count too.
  for (const auto& [name, numbers] : data.inputs) {
    if (const Value input = roots[0].graph().find(Kind::input, name); !input.empty()) inputs.push_back(input);
  }
  return Order::natural(count_rows(inputs, data), data.records);
}

std::vector<std::vector<double>> evaluate(const Values& values, const Data& data, const ExecutorOptions& options) {
  if (values.empty()) return {};
  Graph graph(values[0].graph().options());
  const Values copies = rewrite(values, graph);
  Order order = natural_order(values, data);
  const Plan plan = choose_plan(copies, order);
  if (plan.longest == 1) order = Order::natural(order.rows.size(), {});

  Program program;
  std::vector<std::vector<double>> results(values.size());
  std::vector<double*> outputs;
  const auto result_name = [](std::size_t i) { return "result:" + std::to_string(i); };
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const Value& value = copies[i];
    results[i].resize(numbers_per_row(value) * (value.varies_over(Axes::data) ? order.rows.size() : 1));
    if (value.varies_over(Axes::data)) {
      program.outputs.push_back(value);
      outputs.push_back(results[i].data());
    } else {
      program.updates.push_back({graph.add({result_name(i), value.type(), Variable::Role::state, results[i]}), value});
    }
  }

  const auto executor = make_executor(program, plan, options);
  executor->run({executor->bind(data).inputs, outputs}, order);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    if (!copies[i].varies_over(Axes::data)) executor->read(executor->slot(result_name(i)), results[i]);
  }
  return results;
}

}  // namespace weft
