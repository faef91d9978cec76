#include "weft/graph/compile/plan/tasks.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft::compile {
namespace {

/// An operand of a contraction, and the dimensions of the contraction that its own rows and columns run along.
struct Factor {
  Value node;
  Dim i = Dim::i;
  Dim j = Dim::j;

  [[nodiscard]] View seen_by_task(View view) const {
    const Count along_i = std::exchange(view.stride[Dim::i], 0);
    const Count along_j = std::exchange(view.stride[Dim::j], 0);
    view.stride[i] += along_i;
    view.stride[j] += along_j;
    return view;
  }
  [[nodiscard]] Dim own(Dim dim) const {
    if (dim == i) return Dim::i;
    return dim == j ? Dim::j : dim;
  }
};

std::vector<Factor> factors_of(const Value& product) {
  const Values x = product.operands();
  switch (product.op()->product) {
    case Product::matrix_vector: return {{x[0], Dim::i, Dim::k}, {x[1], Dim::k, Dim::none}};
    case Product::vector_matrix: return {{x[0], Dim::k, Dim::none}, {x[1], Dim::k, Dim::i}};
    case Product::outer: break;
  }
  return {{x[0], Dim::i, Dim::none}, {x[1], Dim::j, Dim::none}};
}

/// Data lies a row after another, and a matrix by rows.
Dim lane_in_data(Shape shape) {
  if (shape.columns > 1) return Dim::j;
  return shape.rows > 1 ? Dim::i : Dim::none;
}

EmbedTask embedding_of(const Value& node) {
  const std::vector<std::size_t> offsets = node.attributes().offsets;
  EmbedTask embedding;
  for (const Value& part : node.operands()) {
    embedding.pieces.push_back(
        {static_cast<Count>(offsets[embedding.pieces.size()]), static_cast<Count>(part.width())});
  }
  return embedding;
}

class TaskMaker {
 public:
  TaskMaker(const Program& program, const Geometry& geometry)
      : program_(program), geometry_(geometry), nodes_(evaluation_order(program.roots())) {
    views_.resize(program.graph().size());
    uses_.resize(views_.size());
    for (const Value& root : program.roots()) ++uses_[root.id()];
    for (const Value& node : nodes_) {
      for (const Value& operand : node.operands()) ++uses_[operand.id()];
    }
  }

  TaskGraph make(const Values& inputs, const Values& variables) && {
    for (const Value& input : inputs) ports_.emplace(input.name(), std::ssize(ports_));
    add_variables(variables);
    for (const Value& node : nodes_) {
      if (const Value product = fused_product(node); !product.empty()) absorbed_.insert(product.id());
      if (node.op() == delay_op) views_[node.id()] = delayed_view(node);
    }
    for (const Value& node : nodes_) {
      if (absorbed_.contains(node.id())) continue;
      views_[node.id()] = add_node(node);
      fill_delay_lines(node);
    }
    add_outputs();
    add_updates();
    return std::move(result_);
  }

 private:
  View new_tensor(const Type& type, Dim lane) {
    const auto [stride, size] = geometry_.layout(geometry_.extents(type), lane);
    result_.tensors.push_back({.scalar = scalar_of(type.precision), .size = size});
    return {.tensor = result_.tensors.size() - 1, .stride = stride, .scalar = scalar_of(type.precision)};
  }

  View add_binding(const Type& type, std::vector<double> values, bool is_invariant) {
    const View view = new_tensor(type, geometry_.lane(type));
    result_.tensors[view.tensor].is_invariant = is_invariant;
    result_.bindings.push_back({view, geometry_.extents(type), std::move(values)});
    return view;
  }

  void add_variables(const Values& variables) {
    std::set<std::string> updated;
    for (const Update& update : program_.updates) updated.insert(update.variable.name());
    for (const Value& node : variables) {
      const Variable& variable = variable_of(node);
      const bool is_invariant = variable.is_weight() && !updated.contains(variable.name);
      variables_[variable.name] = add_binding(variable.type, variable.values, is_invariant);
      result_.bindings.back().is_state = !variable.is_weight();
    }
  }

  /// A delay reads a delay line: a tensor with room for steps outside the window, shared by all delays of one
  /// direction.
  View delayed_view(const Value& delay) {
    const Value source = delay.operands()[0];
    const auto [entry, is_new] = delay_lines_.try_emplace({source.id(), delay.delay() > 0});
    if (is_new) entry->second = new_tensor(source.type(), geometry_.lane(source.type()));
    View view = entry->second;
    Tensor& line = result_.tensors[view.tensor];
    line.steps_before = std::max<Count>(line.steps_before, delay.delay());
    line.steps_after = std::max<Count>(line.steps_after, -delay.delay());
    view.shift = -delay.delay();
    return view;
  }

  /// A node that is delayed is computed straight onto its delay line.
  View destination_of(const Value& node) {
    for (const bool forward : {true, false}) {
      if (const auto line = delay_lines_.find({node.id(), forward}); line != delay_lines_.end()) return line->second;
    }
    return new_tensor(node.type(), geometry_.lane(node.type()));
  }

  void fill_delay_lines(const Value& node) {
    for (const bool forward : {false, true}) {
      const auto line = delay_lines_.find({node.id(), forward});
      if (line != delay_lines_.end() && !result_.tensors[line->second.tensor].producer) {
        add_copy(node, line->second, geometry_.lane(node.type()));
      }
    }
  }

  [[nodiscard]] Task task_for(Task::Payload payload, const Type& type, const View& out) const {
    return {.payload = std::move(payload),
            .out = out,
            .extent = geometry_.extents(type),
            .lane = geometry_.lane(type),
            .axes = type.axes};
  }

  [[nodiscard]] bool is_invariant(const View& view) const {
    return view.constant || result_.tensors[view.tensor].is_invariant;
  }

  View add(Task task) {
    Tensor& tensor = result_.tensors[task.out.tensor];
    tensor.producer = result_.tasks.size();
    tensor.is_invariant = !task.visits(Axes::data) && !task.is<PlantTask>() &&
                          std::ranges::all_of(task.in, [&](const View& view) { return is_invariant(view); });
    return result_.tasks.emplace_back(std::move(task)).out;
  }

  View add_copy(const Value& node, const View& out, Dim lane) {
    Task task = task_for(MapTask{}, node.type(), out);
    const View source = views_[node.id()];
    task.in = {source};
    task.lane = lane;
    if (!source.suits(lane)) {
      const auto* const across = std::ranges::find(all_dims, 1, [&](Dim dim) { return source.stride[dim]; });
      if (across == all_dims.end()) {
        task.lane = Dim::none;
      } else {
        task.payload = TransposeTask{*across};
      }
    }
    return add(std::move(task));
  }

  /// A view of `node` from which vectors along `lane` can be loaded. A copy for that is made once.
  View in_lanes(const Value& node, Dim lane) {
    if (views_[node.id()].suits(lane)) return views_[node.id()];
    const auto [entry, is_new] = copies_.try_emplace({node.id(), lane});
    if (is_new) entry->second = add_copy(node, new_tensor(node.type(), lane), lane);
    return entry->second;
  }

  View add_node(const Value& node) {
    const Values x = node.operands();
    const Type type = node.type();
    switch (node.op()->kind) {
      case Kind::input: return add_input(node);
      case Kind::variable: return variables_.at(node.name());
      case Kind::constant:
        if (const auto number = uniform_constant(node))
          return {.constant = number, .scalar = scalar_of(type.precision)};
        return add_binding(type.with(Axes::none), node.attributes().elements, true);
      case Kind::step: return add(task_for(StepTask{}, type, destination_of(node)));
      case Kind::elementwise:
        if (node.op() == copy_op && x[0].type().precision == type.precision) return views_[x[0].id()];
        return add_with_operands(MapTask{node.op()->instruction}, node);
      case Kind::product:
      case Kind::reduction: return add_contraction(node);
      case Kind::slice: {
        View view = views_[x[0].id()];
        view.offset += view.stride[Dim::i] * static_cast<Count>(node.attributes().offsets[0]);
        if (node.width() == 1) view.stride[Dim::i] = 0;
        return view;
      }
      case Kind::embed: return add_with_operands(embedding_of(node), node);
      case Kind::plant: return add_with_operands(PlantTask{node.op(), static_cast<Count>(x[0].width())}, node);
      case Kind::delay: break;
    }
    return views_[node.id()];
  }

  View add_input(const Value& node) {
    const Type type = node.type();
    if (node.attributes().role == InputRole::padding_mask) return add(task_for(MaskTask{}, type, destination_of(node)));
    const Dim lane = lane_in_data(type.shape);
    Task task = task_for(InputTask{ports_.at(node.name())}, type, new_tensor(type, node.width() > 1 ? lane : Dim::row));
    task.lane = lane;
    return add(std::move(task));
  }

  View add_with_operands(Task::Payload payload, const Value& node) {
    Task task = task_for(std::move(payload), node.type(), destination_of(node));
    for (const Value& operand : node.operands()) {
      task.in.push_back(task.is<PlantTask>() ? views_[operand.id()] : in_lanes(operand, task.lane));
    }
    return add(std::move(task));
  }

  /// The product whose only use is to be summed by `node` over some axes; together they are one matrix product.
  [[nodiscard]] Value fused_product(const Value& node) const {
    if (node.op() != sum_op) return {};
    const Value terms = node.operands()[0];
    const bool fuses = terms.op()->kind == Kind::product && uses_[terms.id()] == 1 && terms.shape() == node.shape();
    return fuses ? terms : Value();
  }

  View add_contraction(const Value& node) {
    const bool reduces = node.op()->kind == Kind::reduction;
    const Value terms = reduces ? node.operands()[0] : node;
    const bool multiplies = !reduces || absorbed_.contains(terms.id());
    const std::vector<Factor> factors = multiplies ? factors_of(terms) : std::vector<Factor>{{terms}};

    const Axes reduced_axes = terms.type().axes - node.type().axes;
    Task task = task_for(ContractTask{.reduction = node.op()->reduction, .reduced_axes = reduced_axes}, node.type(),
                         destination_of(node));
    auto& contraction = std::get<ContractTask>(task.payload);
    for (const Dim dim : all_dims) contraction.reduced[dim] = geometry_.extents(terms.type())[dim] / task.extent[dim];
    for (const Factor& factor : factors) {
      if (factor.i == Dim::k) contraction.reduced[Dim::k] = static_cast<Count>(factor.node.shape().rows);
    }
    contraction.across = choose_across(task, factors);
    for (const Factor& factor : factors) {
      const View view = views_[factor.node.id()];
      const bool as_it_is = contraction.across != Dim::none || factor.seen_by_task(view).suits(task.lane);
      task.in.push_back(factor.seen_by_task(as_it_is ? view : in_lanes(factor.node, factor.own(task.lane))));
    }
    return add(std::move(task));
  }

  /// A contraction either has its result's elements in the lanes, which may take a transposed copy of an operand, or a
  /// reduced dimension, which takes a sum across lanes for each element. Returns that dimension if it is cheaper.
  [[nodiscard]] Dim choose_across(const Task& task, const std::vector<Factor>& factors) const {
    constexpr Count per_lane_sum = 3;
    const Count results = volume(task.extent);
    const Extents reduced = task.reduced();
    const Count terms = volume(reduced);
    const auto in_vectors = [&](Count elements, Count extent) { return elements / extent * geometry_.vectors(extent); };
    const auto view_of = [&](const Factor& factor) { return factor.seen_by_task(views_[factor.node.id()]); };

    Count least = in_vectors(results, task.extent[task.lane]) * terms;
    for (const Factor& factor : factors) {
      const Value& node = factor.node;
      const bool is_free = view_of(factor).suits(task.lane) || is_invariant(views_[node.id()]) ||
                           copies_.contains({node.id(), factor.own(task.lane)});
      if (is_free) continue;
      const Count shared_by = node.varies_over(Axes::data) ? 1 : geometry_.window * geometry_.blocks;
      least += per_transposed_vector * in_vectors(volume(geometry_.extents(node.type())), task.extent[task.lane]) /
               shared_by;
    }

    Dim best = Dim::none;
    for (const Dim dim : all_dims) {
      const auto suits = [&](const Factor& factor) { return view_of(factor).suits(dim); };
      if (reduced[dim] == 1 || !std::ranges::all_of(factors, suits)) continue;
      // It loads an operand for every product, where a tile of results would share the loads.
      const Count products = in_vectors(terms, reduced[dim]) * (results > task.extent[task.lane] ? 2 : 1);
      if (const Count cost = results * (products + per_lane_sum); cost < least) {
        least = cost;
        best = dim;
      }
    }
    return best;
  }

  void add_outputs() {
    Count port = 0;
    for (const Value& output : program_.outputs) {
      Task task = task_for(OutputTask{port++}, output.type(), {});
      task.lane = lane_in_data(output.shape());
      task.in = {in_lanes(output, task.lane)};
      result_.tasks.push_back(std::move(task));
    }
  }

  /// Every new value is computed before any is stored, so that variables can swap.
  void add_updates() {
    std::vector<Task> stores;
    for (const auto& [variable, next] : program_.updates) {
      Task& store =
          stores.emplace_back(task_for(MapTask{.updates_variable = true}, next.type(), views_[variable.id()]));
      const View value = in_lanes(next, store.lane);
      const bool is_computed = result_.producer(value).has_value();
      store.in = {is_computed ? value : add_copy(next, new_tensor(next.type(), store.lane), store.lane)};
    }
    std::ranges::move(stores, std::back_inserter(result_.tasks));
  }

  const Program& program_;
  const Geometry& geometry_;
  Values nodes_;
  std::vector<View> views_;  // by node id
  std::vector<Count> uses_;
  std::set<NodeId> absorbed_;
  std::map<std::string, Count> ports_;
  std::map<std::string, View> variables_;
  std::map<std::pair<NodeId, bool>, View> delay_lines_;  // by source, and whether time runs forward
  std::map<std::pair<NodeId, Dim>, View> copies_;
  TaskGraph result_;
};

}  // namespace

TaskGraph make_tasks(const Program& program, const Values& inputs, const Values& variables, const Geometry& geometry) {
  return TaskMaker(program, geometry).make(inputs, variables);
}

}  // namespace weft::compile
