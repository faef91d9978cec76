#include "weft/graph/runtime/interpreter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/denormals.hpp"

namespace weft {
namespace {

/// A step within the window, a record within the batch, and a member.
struct Point {
  std::size_t step = 0;
  std::size_t row = 0;
  std::size_t member = 0;
};

/// A node, and its elements at every point of the current window.
struct Cell {
  Op op;
  Type type;
  std::vector<NodeId> operands;
  NodeAttributes attributes;
  std::ptrdiff_t delay = 0;
  std::size_t port = 0;
  std::vector<double> values;
  /// For a delay, its operand's last steps before this window, as a ring over the steps of the record.
  std::vector<double> history;
};

struct Component {
  std::vector<NodeId> nodes;
  bool backward;
};

class Interpreter final : public Executor {
 public:
  Interpreter(const Program& original, const Plan& plan)
      : Executor(original, plan),
        members_(original.graph().options().members),
        program_(original.expanded()),
        cells_(program_.graph().size()) {
    for (const Values& component : components(program_.roots())) {
      components_.push_back({.backward = runs_backward(component)});
      for (const Value& node : component) add_cell(node);
    }
    const Graph graph = program_.graph();
    for (std::size_t port = 0; port < inputs().size(); ++port) {
      cells_[graph.find(Kind::input, inputs()[port].name()).id()].port = port;
    }
    for (const Value& variable : variables()) {
      slots_.push_back(graph.find(Kind::variable, variable.name()).id());
      cells_[slots_.back()].values = graph.variable(variable.name()).values;
    }
  }

  [[nodiscard]] std::unique_ptr<Executor> clone() const override { return std::make_unique<Interpreter>(*this); }

  void read(std::size_t slot, std::span<double> values) const override {
    std::ranges::copy(cells_[slots_[slot]].values, values.begin());
  }

  void write(std::size_t slot, std::span<const double> values) override {
    Cell& cell = cells_[slots_[slot]];
    std::ranges::transform(values, cell.values.begin(), [&](double x) { return round_to(cell.type.precision, x); });
  }

  void run_records(const Ports& ports, const Order& order, std::size_t first, std::size_t count) override {
    const FlushDenormals flush;
    for (std::size_t begin = first; begin < first + count; begin += plan().batch) {
      const std::size_t end = std::min(begin + plan().batch, first + count);
      for (elapsed_ = 0;; elapsed_ += plan().window) {
        window_.clear();
        for (std::size_t record = begin; record < end; ++record) {
          const auto rows = std::span(order.rows).subspan(order.starts[record], order.length(record));
          const auto rest = rows.subspan(std::min(elapsed_, rows.size()));
          window_.push_back(rest.first(std::min(plan().window, rest.size())));
        }
        if (window_steps() == 0) break;
        run_window(ports);
      }
    }
  }

  void run_step(const Ports& ports) override {
    static constexpr std::array<std::uint32_t, 1> only_row{0};
    const FlushDenormals flush;
    window_.assign(1, only_row);
    run_window(ports);
    ++elapsed_;
  }

  void reset() override { elapsed_ = 0; }

 private:
  void add_cell(const Value& node) {
    components_.back().nodes.push_back(node.id());
    Cell& cell = cells_[node.id()];
    cell = {.op = node.op(), .type = node.type(), .attributes = node.attributes(), .delay = node.delay()};
    for (const Value& operand : node.operands()) cell.operands.push_back(operand.id());
    cell.values.resize(offset(cell, {plan().window - 1, plan().batch - 1, members_ - 1}) + node.width());
    if (cell.delay > 0) {
      const auto last = static_cast<std::size_t>(cell.delay) - 1;
      cell.history.resize(offset(cell, {last, plan().batch - 1, members_ - 1}) + node.width());
    }
  }

  [[nodiscard]] std::size_t window_steps() const {
    return std::ranges::max(window_, {}, &std::span<const std::uint32_t>::size).size();
  }

  [[nodiscard]] std::size_t offset(const Cell& cell, Point point) const {
    std::size_t index = overlap(cell.type.axes, Axes::time) ? point.step : 0;
    if (overlap(cell.type.axes, Axes::row)) index = index * plan().batch + point.row;
    if (overlap(cell.type.axes, Axes::member)) index = index * members_ + point.member;
    return index * cell.type.shape.size();
  }

  std::span<double> at(Cell& cell, Point point) const {
    return std::span(cell.values).subspan(offset(cell, point), cell.type.shape.size());
  }

  /// Visits the points of `axes` that share the other coordinates of `base`, except steps past a record's end.
  template <class Visit>
  void for_each_point(Axes axes, Point base, bool check_length, Visit visit) const {
    const auto range = [&](Axes axis, std::size_t fixed, std::size_t count) {
      return overlap(axes, axis) ? std::pair<std::size_t, std::size_t>(0, count) : std::pair(fixed, fixed + 1);
    };
    const auto [step_begin, step_end] = range(Axes::time, base.step, steps_);
    const auto [row_begin, row_end] = range(Axes::row, base.row, window_.size());
    const auto [member_begin, member_end] = range(Axes::member, base.member, members_);
    for (std::size_t step = step_begin; step < step_end; ++step) {
      for (std::size_t row = row_begin; row < row_end; ++row) {
        if (check_length && step >= window_[row].size()) continue;
        for (std::size_t member = member_begin; member < member_end; ++member) {
          throw_if_cancelled();
          visit(Point{step, row, member});
        }
      }
    }
  }

  static bool per_sample(const Cell& cell) { return Axes::data - cell.type.axes == Axes::none; }

  template <class Visit>
  void for_each_at_step(const Cell& cell, std::size_t step, Visit visit) const {
    for_each_point(cell.type.axes - Axes::time, {.step = step}, per_sample(cell), visit);
  }

  void run_window(const Ports& ports) {
    steps_ = window_steps();
    for (const auto& [nodes, backward] : components_) {
      const std::size_t count = overlap(cells_[nodes[0]].type.axes, Axes::time) ? steps_ : 1;
      for (std::size_t i = 0; i < count; ++i) {
        for (const NodeId id : nodes) evaluate(cells_[id], backward ? count - 1 - i : i, ports);
      }
    }
    write_outputs(ports);
    for (Cell& cell : cells_) {
      if (cell.delay > 0) remember(cell);
    }
    std::vector<std::vector<double>> next;
    for (const Update& update : program_.updates) next.push_back(cells_[update.next.id()].values);
    for (std::size_t i = 0; i < next.size(); ++i) cells_[program_.updates[i].variable.id()].values = std::move(next[i]);
  }

  void write_outputs(const Ports& ports) {
    for (std::size_t port = 0; port < program_.outputs.size(); ++port) {
      Cell& cell = cells_[program_.outputs[port].id()];
      const std::size_t per_row = numbers_per_row(program_.outputs[port]);
      for_each_point(cell.type.axes, {}, true, [&](Point p) {
        const std::size_t first = window_[p.row][p.step] * per_row + p.member * cell.type.shape.size();
        std::ranges::copy(at(cell, p), ports.outputs[port] + first);
      });
    }
  }

  std::span<double> history_at(Cell& cell, Point point) const {
    point.step = (elapsed_ + point.step) % static_cast<std::size_t>(cell.delay);
    return std::span(cell.history).subspan(offset(cell, point), cell.type.shape.size());
  }

  void remember(Cell& delay) {
    for_each_point(delay.type.axes, {}, true,
                   [&](Point p) { std::ranges::copy(at(cells_[delay.operands[0]], p), history_at(delay, p).begin()); });
  }

  void evaluate(Cell& cell, std::size_t step, const Ports& ports) {
    if (cell.op->kind == Kind::variable) return;
    if (cell.op->kind == Kind::plant) simulate(cell, step);
    for_each_at_step(cell, step, [&](Point point) {
      compute_point(cell, point, ports);
      for (double& element : at(cell, point)) element = round_to(cell.type.precision, element);
    });
  }

  void compute_point(Cell& cell, Point point, const Ports& ports) {
    const std::span<double> y = at(cell, point);
    const auto x = [&](std::size_t slot) { return at(cells_[cell.operands[slot]], point); };
    const auto first = [&](std::size_t slot) { return cell.attributes.offsets[slot]; };
    const auto repeated = [](std::span<const double> v, std::size_t i) { return v[v.size() == 1 ? 0 : i]; };
    switch (cell.op->kind) {
      case Kind::input:
        std::copy_n(ports.inputs[cell.port] + window_[point.row][point.step] * y.size(), y.size(), y.begin());
        break;
      case Kind::constant:
        for (std::size_t i = 0; i < y.size(); ++i) y[i] = repeated(cell.attributes.elements, i);
        break;
      case Kind::step: y[0] = static_cast<double>(elapsed_ + point.step); break;
      case Kind::elementwise: {
        const std::size_t last = cell.operands.size() - 1;
        const std::array v{x(0), x(std::min<std::size_t>(1, last)), x(last)};
        for (std::size_t i = 0; i < y.size(); ++i) {
          y[i] = compute(cell.op->instruction, repeated(v[0], i), repeated(v[1], i), repeated(v[2], i));
        }
        break;
      }
      case Kind::product: multiply(cell.op->product, x(0), x(1), y); break;
      case Kind::reduction: reduce(cell, point); break;
      case Kind::slice: std::ranges::copy(x(0).subspan(first(0), y.size()), y.begin()); break;
      case Kind::embed:
        for (std::size_t slot = 0; slot < cell.operands.size(); ++slot) {
          std::ranges::copy(x(slot), y.subspan(first(slot)).begin());
        }
        break;
      case Kind::delay: shift(cell, point); break;
      case Kind::variable:
      case Kind::plant: break;
    }
  }

  static void multiply(Product product, std::span<const double> a, std::span<const double> b, std::span<double> y) {
    std::ranges::fill(y, 0);
    const std::size_t rows = product == Product::matrix_vector ? y.size() : a.size();
    const std::size_t columns = product == Product::vector_matrix ? y.size() : b.size();
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) {
        switch (product) {
          case Product::matrix_vector: y[i] += a[i * columns + j] * b[j]; break;
          case Product::vector_matrix: y[j] += a[i] * b[i * columns + j]; break;
          case Product::outer: y[i * columns + j] = a[i] * b[j]; break;
        }
      }
    }
  }

  void reduce(Cell& cell, Point point) {
    Cell& operand = cells_[cell.operands[0]];
    const std::span<double> y = at(cell, point);
    const bool sums = cell.op->reduction == Reduction::sum;
    std::ranges::fill(y, sums ? 0 : -std::numeric_limits<double>::infinity());
    for_each_point(operand.type.axes - cell.type.axes, point, per_sample(operand), [&](Point p) {
      const std::span<const double> x = at(operand, p);
      for (std::size_t i = 0; i < x.size(); ++i) {
        double& total = y[y.size() == 1 ? 0 : i];
        total = sums ? total + x[i] : std::max(total, x[i]);
      }
    });
  }

  void shift(Cell& cell, Point point) {
    const std::span<double> y = at(cell, point);
    const std::ptrdiff_t from = static_cast<std::ptrdiff_t>(point.step) - cell.delay;
    if (from >= 0 && std::cmp_less(from, window_[point.row].size())) {
      point.step = static_cast<std::size_t>(from);
      std::ranges::copy(at(cells_[cell.operands[0]], point), y.begin());
    } else if (from < 0 && std::cmp_less_equal(-from, elapsed_)) {
      std::ranges::copy(history_at(cell, point), y.begin());
    } else {
      std::ranges::fill(y, 0);
    }
  }

  void simulate(Cell& cell, std::size_t step) {
    std::vector<double> actions;
    std::vector<double> outcomes;
    for_each_at_step(cell, step, [&](Point p) {
      std::ranges::copy(at(cells_[cell.operands[0]], p), std::back_inserter(actions));
      outcomes.resize(outcomes.size() + cell.type.shape.size());
    });
    {
      const KeepDenormals keep;
      cell.op->simulate(actions, outcomes);
    }
    auto outcome = outcomes.begin();
    for_each_at_step(cell, step, [&](Point p) {
      for (double& element : at(cell, p)) element = *outcome++;
    });
  }

  std::size_t members_;
  Program program_;
  std::vector<Cell> cells_;  // by node id
  std::vector<Component> components_;
  std::vector<NodeId> slots_;

  std::vector<std::span<const std::uint32_t>> window_;  // the data rows of each record in the current window
  std::size_t steps_ = 0;
  std::size_t elapsed_ = 0;  // steps of the record before this window
};

}  // namespace

std::unique_ptr<Executor> make_interpreter(const Program& program, const Plan& plan) {
  return std::make_unique<Interpreter>(program, plan);
}

}  // namespace weft
