#include "weft/models/report/outline.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/transform/members.hpp"
#include "weft/models/report/text.hpp"
#include "weft/ops/activations.hpp"
#include "weft/ops/arithmetic.hpp"

namespace weft::reporting {
namespace {

constexpr const char* digits = "0123456789";

std::string parent_of(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return path.substr(0, dot == std::string::npos ? 0 : dot);
}

std::string leaf_of(const std::string& path) { return path.substr(path.rfind('.') + 1); }

/// "net.h.dense" for "net.h.dense.weight". A `param` is a layer by itself.
std::string layer_of(const Value& weight) {
  constexpr std::array<std::string_view, 4> parts{"weight", "bias", "feedback", "feedback_bias"};
  const std::string name = weight.name();
  return std::ranges::count(parts, leaf_of(name)) == 0 || parent_of(name).empty() ? name : parent_of(name);
}

/// The first name of a path, and the number that follows it in a copy of a net.
std::string net_of(const std::string& path) {
  std::string scope = parent_of(path);
  const std::size_t dot = scope.find('.');
  if (dot == std::string::npos) return scope;
  const std::size_t end = std::min(scope.find('.', dot + 1), scope.size());
  return scope.substr(0, scope.find_first_not_of(digits, dot + 1) >= end ? end : dot);
}

/// The function that `node` applies last, if it is one of a single operand.
std::string activation_of(const Value& node) {
  const Values x = node.operands();
  if (node.op() == multiply_op && x[1].op() == sigmoid_op && x[1].operands()[0].is(x[0])) return "silu";
  return node.op()->kind == Kind::elementwise && x.size() == 1 && node.op() != copy_op ? node.op()->name : "";
}

/// The cell of an LSTM, which is no more than a part of its layer.
bool is_cell(const Value& node) {
  return node.op() == copy_op && node.name().ends_with(".cell") && node.operands().at(0).name().empty();
}

/// Whether the user's name for `node` ends an equation. A declared value only repeats the name of its equation.
bool is_equation(const Value& node) {
  if (node.name().empty() || !node.varies_over(Axes::data) || is_cell(node)) return false;
  return node.op() != copy_op || node.operands().at(0).name().empty();
}

Variable::Role role_of(const Value& variable) { return variable.graph().variable(variable.name()).role; }

Block block_of(const Group& group, const std::string& remark) {
  const std::size_t count = group.features.size();
  const std::string contents = count == 1 ? group.features[0].name : counted(count, "column");
  return {Block::Role::columns, {}, group.name, {contents == group.name ? "" : contents, remark}};
}

/// The equation or layer that ends at `end`. Weights say which net it is in, since a loaded net renames only those.
Block block_of(const Value& end, const Values& weights) {
  std::vector<std::string> kinds;
  for (const Value& weight : weights) {
    std::string kind = leaf_of(layer_of(weight));
    if (layer_of(weight) != weight.name()) kind.erase(kind.find_last_not_of(digits) + 1);
    if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  }
  const std::string layer = weights.empty() ? end.name() : layer_of(weights.back());
  const std::string net = net_of(layer);
  const bool is_named = !end.name().empty() && (end.op() != copy_op || parent_of(end.name()) != layer);
  const std::string title = leaf_of(is_named ? end.name() : parent_of(layer) == net ? layer : parent_of(layer));
  return {.net = net,
          .title = fmt::format("{} ({})", title, end.width()),
          .notes = {fmt::format("{}", fmt::join(kinds, ", ")), activation_of(end)}};
}

/// Empty for columns and plants. Layers that are in no net count as one.
std::string outermost_net(const Block& block) {
  if (block.role == Block::Role::columns || block.role == Block::Role::plant) return {};
  return block.net.empty() ? "net" : block.net.substr(0, block.net.find('.'));
}

/// What lies behind some nodes, back to the ends of other blocks.
struct Reach {
  Values weights;
  std::set<std::pair<NodeId, bool>> sources;  // each with whether a delay lies between
};

class Outliner {
 public:
  Outliner(const Model& model, Detail detail) : model_(model), outline_{detail} {
    Values predicted;
    for (const Prediction& prediction : model.predictions) predicted.push_back(prediction.value);
    // A stage's `train` is not saved, but an inverse learns through a forward model that is held still.
    if (model.inversion && !model.inversion->forward.empty()) {
      for (const Value& weight : dependencies({model.inversion->forward}, Kind::variable))
        forward_model_.insert(weight.id());
    }
    add_blocks(predicted);
    for (const auto& [group, value] : model.predictions) {
      const std::size_t result = add_result(model.group(group), "predicted", value);
      if (!model.inversion || model.inversion->action != group) continue;
      block_at_[value.id()] = result;
      add_judges(*model.inversion, value, result);
    }
  }

  [[nodiscard]] const Outline& outline() const { return outline_; }

 private:
  [[nodiscard]] Reach reach(const Values& starts, bool is_delayed = false) const {
    Reach found;
    std::set<std::pair<NodeId, bool>> seen;
    std::vector<std::pair<Value, bool>> open;
    for (const Value& start : starts) open.emplace_back(start, is_delayed);
    while (!open.empty()) {
      const auto [node, delayed] = open.back();
      open.pop_back();
      if (!seen.emplace(node.id(), delayed).second) continue;
      if (block_at_.contains(node.id())) {
        found.sources.emplace(node.id(), delayed);
        continue;
      }
      if (node.op() == variable_op && role_of(node) != Variable::Role::state) found.weights.push_back(node);
      for (const Value& operand : node.operands())
        open.emplace_back(operand, delayed || (node.op() == delay_op && !is_cell(operand)));
    }
    std::ranges::sort(found.weights, {}, &Value::id);
    found.weights.erase(std::ranges::unique(found.weights, {}, &Value::id).begin(), found.weights.end());
    return found;
  }

  /// The nodes at which new blocks end, in order. They are entered in `block_at_`, as yet without their blocks.
  Values find_ends(const Values& roots) {
    Values nodes = evaluation_order(roots, [&](const Value& node) { return !block_at_.contains(node.id()); });
    std::erase_if(nodes, [&](const Value& node) { return block_at_.contains(node.id()); });
    const auto end_at = [&](const Value& node) { block_at_.try_emplace(node.id()); };
    const auto end_layer_at = [&](const Value& node) {
      if (node.varies_over(Axes::data) && !reach({node}).weights.empty()) end_at(node);
    };
    // Loops are cut first, so that no search runs round one.
    for (const Values& component : components(roots)) {
      for (const Value& node : component) {
        if (component.size() > 1 && is_equation(node)) end_at(node);
      }
    }
    for (const Value& node : nodes) {
      const Kind kind = node.op()->kind;
      // A layer with no name ends where the next begins.
      if (kind == Kind::product || kind == Kind::plant) end_layer_at(node.operands().back());
      if (kind == Kind::input || kind == Kind::plant) end_at(node);
      if (is_equation(node)) outline_.detail == Detail::equations ? end_at(node) : end_layer_at(node);
    }
    std::ranges::for_each(roots, end_layer_at);
    std::erase_if(nodes, [&](const Value& node) { return !block_at_.contains(node.id()); });
    return nodes;
  }

  [[nodiscard]] Block describe(const Value& end) const {
    if (end.op() == input_op) return block_of(model_.group_of(end), is_measurement(end) ? "in the warm-up" : "");
    if (end.op()->kind == Kind::plant) return {Block::Role::plant, {}, end.op()->name};
    const Values weights = reach(end.operands()).weights;
    Block block = block_of(end, weights);
    const auto is_frozen = [&](const Value& weight) {
      return role_of(weight) == Variable::Role::frozen || forward_model_.contains(weight.id());
    };
    const auto frozen = std::ranges::count_if(weights, is_frozen);
    if (!weights.empty()) block.role = frozen == std::ssize(weights) ? Block::Role::frozen : Block::Role::trained;
    if (frozen > 0 && block.role == Block::Role::trained) block.notes.emplace_back("partly frozen");
    return block;
  }

  std::size_t add(Block block) {
    std::erase(block.notes, "");
    outline_.blocks.push_back(std::move(block));
    return outline_.blocks.size() - 1;
  }

  void link(const Reach& found, std::size_t to) {
    for (const auto& [source, delayed] : found.sources) {
      if (block_at_.at(source) != to || delayed) outline_.links.insert({block_at_.at(source), to, delayed});
    }
  }

  void add_blocks(const Values& roots) {
    constexpr std::size_t most_layers = 4;
    const Values ends = find_ends(roots);
    std::map<std::string, std::size_t> layers;
    for (const Value& end : ends) ++layers[outermost_net(describe(end))];
    std::map<std::string, std::size_t> drawn_whole;
    for (const Value& end : ends) {
      const Block block = describe(end);
      const std::string net = outermost_net(block);
      if (outline_.detail != Detail::nets || net.empty() || layers[net] <= most_layers) {
        block_at_[end.id()] = add(block);
        continue;
      }
      if (!drawn_whole.contains(net)) drawn_whole[net] = add({.title = net, .notes = {counted(layers[net], "layer")}});
      Block& whole = outline_.blocks[block_at_[end.id()] = drawn_whole[net]];
      if (whole.role != Block::Role::trained && block.role != Block::Role::fixed) whole.role = block.role;
    }
    for (const Value& end : ends) link(reach(end.operands(), end.op() == delay_op), block_at_[end.id()]);
  }

  std::size_t add_result(const Group& group, const std::string& remark, const Value& value) {
    const std::size_t result = add(block_of(group, remark));
    link(reach({value}), result);
    return result;
  }

  void add_judges(const Inversion& inversion, const Value& predicted, std::size_t action) {
    const Group& outcome = model_.group(inversion.outcome);
    if (inversion.plant) {
      const std::size_t plant = add({Block::Role::plant, {}, inversion.plant->definition().name});
      outline_.links.insert({{action, plant}, {plant, add(block_of(outcome, "achieved"))}});
    }
    if (!inversion.judge.empty()) {
      const std::size_t judge = add({Block::Role::frozen, {}, "judge", {"independent"}});
      outline_.links.insert({{action, judge}, {judge, add(block_of(outcome, "judged"))}});
    }
    // An inverse that chooses among proposals shows its forward model already.
    if (inversion.forward.empty() || inversion.space) return;
    if (dependencies({inversion.forward}, Kind::input).size() != 1) return;
    const Value expected = substitute(inversion.forward, model_.group(inversion.action).to_user(predicted));
    add_blocks({expected});
    add_result(outcome, "expected", expected);
  }

  const Model& model_;
  Outline outline_;
  std::map<NodeId, std::size_t> block_at_;  // by the node at which it ends
  std::set<NodeId> forward_model_;
};

}  // namespace

Outline outline_of(const Model& model) {
  constexpr std::ptrdiff_t most_blocks = 14;
  constexpr std::ptrdiff_t most_fixed = 6;
  for (const Detail detail : {Detail::equations, Detail::layers}) {
    Outline outline = Outliner(model, detail).outline();
    const auto count = [&](Block::Role role) { return std::ranges::count(outline.blocks, role, &Block::role); };
    if (detail == Detail::equations && count(Block::Role::fixed) > most_fixed) continue;
    if (std::ssize(outline.blocks) - count(Block::Role::columns) <= most_blocks) return outline;
  }
  return Outliner(model, Detail::nets).outline();
}

}  // namespace weft::reporting
