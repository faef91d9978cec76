#include "weft/models/train/solvers/normal_equations.hpp"

#include <algorithm>
#include <utility>

#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/denormals.hpp"
#include "weft/graph/transform/rewrite.hpp"
#include "weft/graph/transform/tangent.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

constexpr const char* selector_variable = "jacobian:residual";

std::string numbered(const char* stem, std::size_t n) { return stem + std::to_string(n); }

/// Blocks of at most 96 rows, which the compiler takes whole, and as even as they can be.
std::size_t block_rows_for(std::size_t rows) {
  const std::size_t blocks = (rows + 95) / 96;
  return (rows + blocks - 1) / blocks;
}

}  // namespace

NormalEquations::NormalEquations(const Problem& problem, const Value& residuals)
    : problem_(problem),
      residuals_(residuals.width()),
      coupling_(!is_causal({residuals})        ? Coupling::all_rows
                : depends_on_time({residuals}) ? Coupling::earlier_steps
                                               : Coupling::none),
      block_rows_(coupling_ == Coupling::all_rows ? std::ranges::max(problem.pieces.rows) + 1
                                                  : block_rows_for(problem.pieces.rows.size())),
      block_order_(Order::natural(block_rows_, {})) {
  coupling_ == Coupling::none ? plan_reverse(residuals) : plan_forward(residuals);
}

void NormalEquations::plan_reverse(const Value& residuals) {
  Graph graph = residuals.graph();
  const Value selector = graph.add(
      {selector_variable, residuals.type().with(Axes::none), Variable::Role::state, std::vector<double>(residuals_)});
  const Value chosen = sum(residuals * selector);
  jacobian_program_.outputs = differentiate_rows(chosen, problem_.objective.weights);
  jacobian_program_.outputs.push_back(chosen);
  for (const Value& output : jacobian_program_.outputs) piece_widths_.push_back(output.width());
}

void NormalEquations::plan_forward(const Value& residuals) {
  std::size_t directions = 0;
  for (const Value& weight : problem_.objective.weights) directions += weight.width();
  Graph graph({.precision = residuals.type().precision, .members = directions});
  const Value copy = rewrite({residuals}, graph)[0];

  std::map<NodeId, Value> seeds;
  std::size_t first = 0;
  for (const Value& weight : problem_.objective.weights) {
    const std::size_t size = weight.width();
    std::vector<double> unit_vectors(directions * size);
    for (std::size_t n = 0; n < size; ++n) unit_vectors[(first + n) * size + n] = 1;
    seeds[graph.find(Kind::variable, weight.name()).id()] =
        graph.add({numbered("jacobian:seed", first), weight.type().with(graph.axes() - Axes::data),
                   Variable::Role::frozen, unit_vectors});
    first += size;
  }
  const Value sensitivities = tangent(copy, seeds);
  for (std::size_t n = 0; n < residuals_; ++n) {
    jacobian_program_.outputs.insert(jacobian_program_.outputs.end(),
                                     {slice(sensitivities, n, n + 1), slice(copy, n, n + 1)});
  }
  piece_widths_ = {directions, 1};
}

// The sum is symmetric, so it is cut into panels of columns that each begin at the diagonal.
void NormalEquations::plan_products() {
  constexpr std::size_t most_panels = 7;
  const Precision precision = problem_.objective.graph.options().precision;
  Graph graph({.precision = precision});
  std::vector<Arg> pieces;
  for (const std::size_t width : piece_widths_)
    pieces.emplace_back(graph.input(numbered("piece", pieces.size()), width));
  const Value row = concat(pieces);
  const std::size_t size = row.width();
  const std::size_t panel = (size + 32 * most_panels - 1) / (32 * most_panels) * 32;
  for (std::size_t first = 0; first < size; first += panel) {
    const Value products =
        sum_over(outer(slice(row, first, std::min(first + panel, size)), slice(row, first, size)), Axes::data);
    const Type type = products.type().with(Precision::float64);
    const Value total =
        graph.add({numbered("panel", first), type, Variable::Role::state, std::vector<double>(type.shape.size())});
    products_program_.updates.push_back({total, total + convert(products, type.precision)});
    panel_firsts_.push_back(first);
  }
  panel_firsts_.push_back(size);
}

void NormalEquations::compile(const ExecutorOptions& options) {
  plan_products();
  constexpr std::size_t side_by_side = 32;
  const std::array plans{Plan{.batch = std::min(side_by_side, block_rows_), .ragged = true}, Plan::stream(),
                         Plan::over(problem_.pieces, all, 0)};
  const Plan& plan = plans.at(static_cast<std::size_t>(coupling_));
  jacobian_ = Pass(jacobian_program_, plan, problem_.data, options);
  for (const Value& input : jacobian_->inputs()) input_widths_.push_back(input.width());
  Data block;
  for (std::size_t n = 0; n < jacobian_program_.outputs.size(); ++n) {
    buffers_.emplace_back(block_rows_ * piece_widths_[n % piece_widths_.size()]);
    if (n < piece_widths_.size()) block.inputs[numbered("piece", n)] = buffers_.back();
  }
  products_ = Pass(products_program_, {.batch = block_rows_}, block, options);
}

void NormalEquations::add_block(std::size_t rows, std::size_t residual) {
  Ports ports;
  for (std::size_t n = 0; n < piece_widths_.size(); ++n) {
    std::vector<double>& buffer = buffers_[(residual * piece_widths_.size() + n) % buffers_.size()];
    std::ranges::fill(std::span(buffer).subspan(rows * piece_widths_[n]), 0);
    ports.inputs.push_back(buffer.data());
  }
  products_->run(ports, block_order_);

  for (std::size_t row = 0; row < rows && !kept_.empty(); ++row) {
    for (std::size_t n = 0; n < piece_widths_.size(); ++n)
      std::copy_n(ports.inputs[n] + row * piece_widths_[n], piece_widths_[n], std::back_inserter(kept_[residual]));
  }
}

void NormalEquations::add_independent_rows() {
  Ports ports = jacobian_.ports();
  for (std::vector<double>& buffer : buffers_) ports.outputs.push_back(buffer.data());
  for (std::size_t residual = 0; residual < residuals_; ++residual) {
    std::vector<double> selector(residuals_);
    selector[residual] = 1;
    jacobian_->write(jacobian_->slot(selector_variable), selector);
    for (std::size_t first = 0; first < problem_.pieces.rows.size(); first += block_rows_) {
      const std::size_t rows = std::min(block_rows_, problem_.pieces.rows.size() - first);
      point_at(first, ports);
      jacobian_->run(ports, block_order_, 0, rows);
      add_block(rows, residual);
    }
  }
}

void NormalEquations::add_records() {
  const FlushDenormals flush;
  const Order& pieces = problem_.pieces;
  Ports ports{jacobian_.ports().inputs, std::vector<double*>(buffers_.size())};
  std::size_t filled = 0;
  for (std::size_t record = 0; record < pieces.records(); ++record) {
    jacobian_->reset();
    for (std::size_t at = pieces.starts[record]; at < pieces.starts[record + 1]; ++at) {
      point_at(pieces.rows[at], ports);
      for (std::size_t n = 0; n < buffers_.size(); ++n) ports.outputs[n] = &buffers_[n][filled * piece_widths_[n % 2]];
      jacobian_->step(ports);
      if (++filled < block_rows_ && at + 1 < pieces.rows.size()) continue;
      for (std::size_t residual = 0; residual < residuals_; ++residual) add_block(filled, residual);
      filled = 0;
    }
  }
}

void NormalEquations::add_coupled_rows() {
  Ports ports = jacobian_.ports();
  for (std::vector<double>& buffer : buffers_) ports.outputs.push_back(buffer.data());
  jacobian_->run(ports, problem_.pieces);
  for (std::size_t residual = 0; residual < residuals_; ++residual) add_block(block_rows_, residual);
}

void NormalEquations::point_at(std::size_t row, Ports& ports) const {
  for (std::size_t n = 0; n < ports.inputs.size(); ++n)
    ports.inputs[n] = jacobian_.ports().inputs[n] + row * input_widths_[n];
}

void NormalEquations::accumulate(Eigen::MatrixXd& sums) {
  switch (coupling_) {
    case Coupling::none: add_independent_rows(); break;
    case Coupling::earlier_steps: add_records(); break;
    case Coupling::all_rows: add_coupled_rows(); break;
  }
  const auto size = static_cast<Eigen::Index>(panel_firsts_.back());
  sums.resize(size, size);
  for (std::size_t n = 0; n + 1 < panel_firsts_.size(); ++n) {
    const auto first = static_cast<Eigen::Index>(panel_firsts_[n]);
    const std::size_t slot = products_->slot(numbered("panel", panel_firsts_[n]));
    // The graph's rows are Eigen's columns.
    Eigen::MatrixXd panel(size - first, static_cast<Eigen::Index>(panel_firsts_[n + 1]) - first);
    const std::span elements(panel.data(), static_cast<std::size_t>(panel.size()));
    products_->read(slot, elements);
    sums.block(first, first, panel.rows(), panel.cols()) = panel;
    panel.setZero();
    products_->write(slot, elements);
  }
}

std::vector<Eigen::MatrixXd> NormalEquations::rows(Eigen::MatrixXd& sums) {
  kept_.resize(residuals_);
  accumulate(sums);
  std::vector<Eigen::MatrixXd> result;
  for (const std::vector<double>& numbers : std::exchange(kept_, {}))
    result.emplace_back(
        Eigen::MatrixXd::Map(numbers.data(), sums.rows(), std::ssize(numbers) / sums.rows()).transpose());
  return result;
}

}  // namespace weft
