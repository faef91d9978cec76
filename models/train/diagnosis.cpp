#include "weft/models/train/diagnosis.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/graph/transform/members.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;

bool is_finite(double x) { return std::isfinite(x); }

/// The rows that the one at `last` can depend on: itself, after the earlier steps of its record.
Data leading_to(std::size_t last, const Value& loss, const Data& data) {
  const Order order = natural_order({loss}, data);
  const std::size_t first = std::ranges::upper_bound(order.starts, last)[-1];
  Data part{.records = {last + 1 - first}};
  for (const Value& input : dependencies({loss}, Kind::input)) {
    const auto rows =
        std::span(data.inputs.at(input.name())).first((last + 1) * input.width()).subspan(first * input.width());
    part.inputs[input.name()] = {rows.begin(), rows.end()};
  }
  return part;
}

/// Follows what is not finite in the last row of `data`, from `loss` back to the operation that made it so.
std::string first_fault(const Value& loss, const Data& data) {
  const Values nodes = evaluation_order({loss});
  const std::vector<Numbers> results = evaluate(nodes, data, {.backend = Backend::interpreter});
  std::vector<std::span<const double>> last_row(loss.graph().size());
  for (std::size_t n = 0; n < nodes.size(); ++n) last_row[nodes[n].id()] = std::span(results[n]).last(nodes[n].width());
  const auto is_sound = [&](const Value& node) { return std::ranges::all_of(last_row[node.id()], is_finite); };

  Value node = loss;
  std::string equation;
  while (node.delay() == 0) {
    if (!node.name().empty()) equation = node.name();
    const Values operands = node.operands();
    const auto spoilt = std::ranges::find_if_not(operands, is_sound);
    if (spoilt == operands.end()) break;
    node = *spoilt;
  }

  const std::span<const double> values = last_row[node.id()];
  const auto element = static_cast<std::size_t>(std::ranges::find_if_not(values, is_finite) - values.begin());
  Numbers arguments;
  for (const Value& operand : node.op()->kind == Kind::elementwise ? node.operands() : Values())
    arguments.push_back(last_row[operand.id()][element % operand.width()]);
  const Place place = node.place();
  return fmt::format("'{}'{} is {}{}{}", node.op()->name,
                     arguments.empty() ? "" : fmt::format(" of {:.6g}", fmt::join(arguments, " and ")),
                     std::isnan(values[element % values.size()]) ? "not a number" : "infinite",
                     equation.empty() ? "" : " in " + equation,
                     place.source ? fmt::format(" ({}:{})", place.source->name, place.line) : "");
}

/// Empty if the first member's loss is finite in every row, or cannot be had without calling a plant again.
std::string fault_at_start(const Value& loss, const Dataset& data) {
  if (!dependencies({loss}, Kind::plant).empty() || !is_causal({loss})) return {};
  Graph graph({.precision = loss.graph().options().precision});
  const Value own = select_members({loss}, graph, std::array<std::size_t, 1>{})[0];
  const Numbers losses = evaluate(own, data.training);
  const auto row = static_cast<std::size_t>(std::ranges::find_if_not(losses, is_finite) - losses.begin());
  if (row == losses.size()) return {};
  return fmt::format("in row {}, {}", (data.table_rows.empty() ? row : data.table_rows[row]) + 1,
                     first_fault(own, leading_to(row, own, data.training)));
}

}  // namespace

std::string explain_divergence(const Value& loss, const Dataset& data, const Stage& stage, const History& history) {
  if (const std::string fault = fault_at_start(loss, data); !fault.empty()) {
    return fmt::format("stage {} cannot begin: {}; change the starting weights or the equation, or leave that row out",
                       history.stage, fault);
  }
  return fmt::format("stage {} diverged at epoch {}: {}", history.stage, history.members[0].epochs,
                     is_descent(stage.optimizer)
                         ? "its loss is not a finite number; lower the rate, or set 'clip'"
                         : "its score or its slope is not a finite number; try other starting weights");
}

bool never_began(const Outcome& outcome) {
  const auto is_determined = [](const auto& entry) { return is_finite(entry.second); };
  return outcome.ending == Ending::stalled && outcome.curve.back().loss > 0.999 * outcome.curve.front().loss &&
         std::ranges::none_of(outcome.standard_errors, is_determined);
}

std::string explain_stall(const History& history) {
  return fmt::format(
      "stage {} cannot begin: where the constants start, they have no effect on the loss; start them near their "
      "values, in the units of the data",
      history.stage);
}

}  // namespace weft
