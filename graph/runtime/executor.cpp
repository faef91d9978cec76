#include "weft/graph/runtime/executor.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/device/offload.hpp"
#include "weft/graph/runtime/interpreter.hpp"
#include "weft/graph/runtime/native.hpp"

namespace weft {
namespace {

const std::vector<double>& numbers_for(const Value& input, const Data& data) {
  const auto found = data.inputs.find(input.name());
  if (found != data.inputs.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& [name, numbers] : data.inputs) known.push_back(name);
  throw Error(fmt::format("the data has no input '{}'", input.name()), {}, suggest(input.name(), known));
}

}  // namespace

Executor::Executor(const Program& program, const Plan& plan)
    : plan_(plan),
      outputs_(program.outputs.size()),
      inputs_(dependencies(program.roots(), Kind::input)),
      variables_(dependencies(program.roots(), Kind::variable)) {
  for (const Value& variable : variables_) slots_.emplace(variable.name(), slots_.size());
}

Ports Executor::bind(const Data& data) const {
  Ports ports;
  if (!inputs_.empty()) ports.rows = count_rows(inputs_, data);
  for (const Value& input : inputs_) ports.inputs.push_back(numbers_for(input, data).data());
  return ports;
}

void Executor::require_fit(const Ports& ports) const {
  if (fits(ports)) return;
  throw Error(fmt::format("the program has {} inputs and {} outputs, but the ports have {} and {}", inputs_.size(),
                          outputs_, ports.inputs.size(), ports.outputs.size()),
              {}, "bind() gives the inputs; add to Ports::outputs a buffer for all rows of each output");
}

void Executor::refuse_step(const Ports& ports) const {
  require_fit(ports);
  throw Error("only a program compiled for streaming can step");
}

void Executor::run(const Ports& ports, const Order& order, std::size_t first, std::size_t count) {
  throw_if_cancelled();
  require_fit(ports);
  if (!plan_.fits(order, first, count)) {
    throw Error("these records do not fit the plan that the program was compiled for", {},
                "make the plan with Plan::over, from this order");
  }
  run_records(ports, order, first, count);
}

void Executor::run(const Ports& ports, const Order& order) {
  if (!order.rows.empty() && std::ranges::max(order.rows) >= ports.rows) {
    throw Error(
        fmt::format("the order visits row {}, but the data has {} rows", std::ranges::max(order.rows), ports.rows));
  }
  run(ports, order, 0, order.records());
}

std::optional<std::size_t> Executor::find_slot(const std::string& name) const {
  const auto found = slots_.find(name);
  return found == slots_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t Executor::slot(const std::string& name) const {
  if (const auto found = find_slot(name)) return *found;
  throw Error(fmt::format("the program does not use '{}'", name));
}

std::vector<double> Executor::read(std::size_t slot) const {
  std::vector<double> values(numbers_per_row(variables_.at(slot)));
  read(slot, values);
  return values;
}

Program completed(const Program& program) {
  Program complete = program;
  for (Value& output : complete.outputs) {
    output = broadcast(output, output.type().with(output.type().axes | Axes::data));
  }
  for (auto& [variable, next] : complete.updates) {
    if (variable.op() != variable_op) throw Error("only a variable can be updated");
    if (next.varies_over(Axes::data)) {
      throw Error(fmt::format("the update of '{}' differs from row to row", variable.name()), {}, "sum it first");
    }
    next = broadcast(next, variable.type());
  }
  return complete;
}

std::unique_ptr<Executor> make_executor(const Program& program, const Plan& plan, const ExecutorOptions& options) {
  const Program complete = completed(program);
  switch (options.backend) {
    case Backend::compiler: return compile::make_native(complete, plan, options);
    case Backend::cuda: return device::make_offload(complete, plan, device::current_device());
    case Backend::interpreter: break;
  }
  return make_interpreter(complete, plan);
}

std::size_t vector_lanes(Precision precision, const ExecutorOptions& options) {
  const auto lanes = compile::target_for(options).vector_bytes / compile::bytes_of(compile::scalar_of(precision));
  return std::max<std::size_t>(1, static_cast<std::size_t>(lanes));
}

Backend quickest_backend(const Values& values, std::size_t rows) {
  // In the time that the interpreter takes for one element. Compiling has a fixed cost and one for each node.
  constexpr std::size_t per_visit = 20;
  std::size_t interpreting = 0;
  std::size_t compiling = 2'000'000;
  for (const Value& node : evaluation_order(values)) {
    interpreting += rows * (per_visit + numbers_per_row(node));
    compiling += 100'000;
  }
  return interpreting < compiling ? Backend::interpreter : Backend::compiler;
}

std::size_t count_rows(const Values& inputs, const Data& data) {
  if (inputs.empty()) {
    return std::max<std::size_t>(1, std::accumulate(data.records.begin(), data.records.end(), std::size_t{0}));
  }
  const std::size_t rows = numbers_for(inputs[0], data).size() / inputs[0].width();
  for (const Value& input : inputs) {
    if (const std::size_t size = numbers_for(input, data).size(); size != rows * input.width()) {
      throw Error(fmt::format("input '{}' has {} numbers, which are not {} rows of shape {}", input.name(), size, rows,
                              to_string(input.shape())));
    }
  }
  return rows;
}

std::size_t numbers_per_row(const Value& value) {
  return value.width() * (value.varies_over(Axes::member) ? value.graph().options().members : 1);
}

}  // namespace weft
