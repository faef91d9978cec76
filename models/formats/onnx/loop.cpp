// ONNX's Loop, where it only counts through the steps of a sequence, as Keras's recurrent layers do. That is a Scan.

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "weft/models/formats/onnx/scan.hpp"

namespace weft::onnx {
namespace {

/// The body's inputs are the count of steps, the condition and what it carries. Its outputs are the condition, what it
/// carries and the results of a step.
class Loop {
 public:
  Loop(const Call& call, const Body& body) : call_(call), body_(body), scope_(call.scope()) {
    const std::size_t inputs = call.node().inputs.size();
    if (inputs < first_carried || body.inputs.size() != inputs || body.outputs.size() + 1 < inputs)
      throw Error("its body does not fit its inputs");
    for (const auto& [name, tensor] : scope_) call.importer().charge(tensor);
    for (const auto& [name, array] : body.initializers) scope_[name] = Tensor::known(array);
    for (const Node& node : body.nodes) add_meaning(node);

    counters_.insert(body.inputs[0].name);
    for (std::size_t n = first_carried; n < inputs; ++n) {
      const std::string& own = body.inputs[n].name;
      const std::string& next = body.outputs[n - 1].name;
      if (copied(next) == own) {
        scope_[own] = call.input(n);
      } else if (call.input(n).rank() == 0 && call.input(n).is_zero() && incremented(next) == own) {
        counters_.insert(own);
      } else {
        states_.push_back(n);
      }
    }
  }

  Tensors run() {
    Node scan{"Scan"};
    Body step{.initializers = body_.initializers};
    for (const std::size_t n : states_) {
      scan.inputs.push_back(call_.node().inputs[n]);
      step.inputs.push_back(body_.inputs[n]);
      step.outputs.push_back(body_.outputs[n - 1]);
    }
    step.outputs.insert(step.outputs.end(), body_.outputs.begin() + std::ssize(body_.inputs) - 1, body_.outputs.end());
    take_nodes(scan, step);

    const auto scanned = static_cast<std::int64_t>(scan.inputs.size() - states_.size());
    if (scanned == 0) refuse();
    const Axis time = scope_.at(scan.inputs.back()).layout[0];
    if (count_steps(time) != static_cast<double>(time.size)) refuse();
    scan.attributes = {{"num_scan_inputs", scanned}, {"body", std::make_shared<const Body>(std::move(step))}};
    Call inner(call_.importer(), scan, scope_);
    return with_all_carried(scan_op(inner), time);
  }

 private:
  static constexpr std::size_t first_carried = 2;
  static constexpr double endless = std::numeric_limits<std::int32_t>::max();

  [[noreturn]] static void refuse() {
    throw Error("only a loop that reads each step of a sequence in turn, from the first to the last, is supported");
  }

  /// Notes what makes a tensor, and what it is a copy of.
  void add_meaning(const Node& node) {
    if (node.outputs.size() != 1) return;
    const std::string& name = node.outputs[0];
    const auto value = node.attributes.find("value");
    if (node.op == "Constant" && value != node.attributes.end() && std::holds_alternative<Array>(value->second))
      scope_[name] = Tensor::known(std::get<Array>(value->second));
    makers_[name] = &node;
    if (node.inputs.size() != 1) return;
    if (node.op == "Identity") copies_[name] = copied(node.inputs[0]);
    const auto to = node.attributes.find("to");
    const bool is_test = to != node.attributes.end() && std::holds_alternative<std::int64_t>(to->second) &&
                         std::get<std::int64_t>(to->second) == static_cast<std::int64_t>(Element::boolean);
    if (node.op == "Identity" || (node.op == "Cast" && !is_test)) casts_[name] = uncast(node.inputs[0]);
  }

  /// What a tensor is a copy of, or else itself.
  [[nodiscard]] std::string copied(const std::string& name) const {
    return copies_.contains(name) ? copies_.at(name) : name;
  }
  /// The same, also in another type, which leaves a count as it is.
  [[nodiscard]] std::string uncast(const std::string& name) const {
    return casts_.contains(name) ? casts_.at(name) : name;
  }

  /// The node that makes a tensor, if it is this `op` of two inputs.
  [[nodiscard]] const Node* made_by(const std::string& name, std::string_view op) const {
    const auto found = makers_.find(uncast(name));
    return found != makers_.end() && found->second->op == op && found->second->inputs.size() == 2 ? found->second
                                                                                                  : nullptr;
  }

  /// NaN unless the tensor is one whole number that is the same in every step.
  [[nodiscard]] double count_in(const std::string& name) const {
    const auto found = scope_.find(uncast(name));
    if (found == scope_.end() || found->second.numbers.size() != 1) return std::nan("");
    const double number = found->second.numbers[0];
    return number == std::floor(number) ? number : std::nan("");
  }

  /// The tensor that this one is 1 more than; empty if there is none.
  [[nodiscard]] std::string incremented(const std::string& name) const {
    const Node* sum = made_by(name, "Add");
    return sum != nullptr && count_in(sum->inputs[1]) == 1 ? uncast(sum->inputs[0]) : "";
  }

  /// How many steps it takes. Each of its limits must be a count that is known.
  [[nodiscard]] double count_steps(const Axis& time) const {
    double steps = endless;
    const auto limit = [&](double count) {
      // Any other limit would cut some sequences short.
      const bool is_free = !layout_of({time.size})[0].rows.empty();
      if (std::isnan(count) || (is_free && count != static_cast<double>(time.size) && count < endless)) refuse();
      steps = std::min(steps, count);
    };
    if (call_.has(0)) limit(count_in(call_.node().inputs[0]));
    if (call_.has(1) && count_in(call_.node().inputs[1]) != 1) refuse();

    std::set<std::string> seen;
    for (Names conditions{body_.outputs[0].name}; !conditions.empty();) {
      const std::string name = uncast(conditions.back());
      conditions.pop_back();
      if (!seen.insert(name).second || name == body_.inputs[1].name || count_in(name) == 1) continue;
      if (const Node* both = made_by(name, "And")) {
        conditions.insert(conditions.end(), both->inputs.begin(), both->inputs.end());
        continue;
      }
      const Node* less = made_by(name, "Less");
      if (less == nullptr) refuse();
      const double bound = count_in(less->inputs[1]);
      if (counters_.contains(incremented(less->inputs[0]))) {
        limit(bound);
      } else if (!counters_.contains(uncast(less->inputs[0]))) {
        refuse();
      } else if (bound != static_cast<double>(time.size)) {
        limit(bound + 1);  // it is asked after the step
      }
    }
    return steps;
  }

  /// Whether the node picks this step out of a sequence from outside.
  [[nodiscard]] bool reads_step(const Node& node) const {
    if (node.op != "Gather" || node.inputs.size() != 2 || node.outputs.size() != 1) return false;
    const auto sequence = scope_.find(copied(node.inputs[0]));
    return counters_.contains(uncast(node.inputs[1])) && sequence != scope_.end() &&
           sequence->second.axis(Call(call_.importer(), node, scope_).integer("axis", 0)) == 0;
  }

  /// The nodes that the outputs of `step` need, which leaves out the counting. What they gather becomes its input.
  void take_nodes(Node& scan, Body& step) const {
    std::set<std::string> needed;
    for (const Port& output : step.outputs) needed.insert(output.name);
    for (const Node& node : body_.nodes | std::views::reverse) {
      if (std::ranges::none_of(node.outputs, [&](const std::string& name) { return needed.contains(name); })) continue;
      if (reads_step(node)) {
        scan.inputs.push_back(copied(node.inputs[0]));
        step.inputs.push_back({node.outputs[0]});
      } else {
        needed.insert(node.inputs.begin(), node.inputs.end());
        step.nodes.push_back(node);
      }
    }
    std::ranges::reverse(step.nodes);
    if (std::ranges::any_of(counters_, [&](const std::string& name) { return needed.contains(name); })) refuse();
  }

  /// Puts what the loop has only counted or passed on back among the results of the scan.
  [[nodiscard]] Tensors with_all_carried(Tensors results, const Axis& time) const {
    for (std::size_t n = first_carried; n < body_.inputs.size(); ++n) {
      if (std::ranges::binary_search(states_, n)) continue;
      Tensor last = call_.input(n);
      if (counters_.contains(body_.inputs[n].name)) std::ranges::fill(last.numbers, time.size);
      results.insert(results.begin() + static_cast<std::ptrdiff_t>(n - first_carried), std::move(last));
    }
    return results;
  }

  const Call& call_;
  const Body& body_;
  Scope scope_;  // what is the same in every step
  std::map<std::string, const Node*> makers_;
  std::map<std::string, std::string> copies_;
  std::map<std::string, std::string> casts_;
  std::set<std::string> counters_;  // inputs of the body that count the steps from 0
  Indices states_;                  // the inputs that are neither counters nor passed on unchanged
};

}  // namespace

Tensors loop_op(Call& call) {
  const auto body = call.attribute<std::shared_ptr<const Body>>("body").value_or(nullptr);
  if (!body) throw Error("it has no body");
  return Loop(call, *body).run();
}

}  // namespace weft::onnx
