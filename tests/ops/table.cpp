// One table of ops drives every check that all ops share.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "support.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {
namespace {

struct Case {
  std::string name;
  std::function<Value(const Value& a, const Value& b)> build;
  /// The same for one row, written without the library.
  std::function<Numbers(const Numbers& a, const Numbers& b)> formula;
  double lowest = -2;
};

template <class F>
auto each(F f) {
  return [f](const Numbers& a, const Numbers& b) {
    Numbers y;
    std::ranges::transform(a, b, std::back_inserter(y), f);
    return y;
  };
}

template <class F>
auto total(F f, bool averaged = false) {
  return [=](const Numbers& a, const Numbers& b) {
    const Numbers terms = each(f)(a, b);
    return Numbers{std::reduce(terms.begin(), terms.end()) / (averaged ? static_cast<double>(a.size()) : 1)};
  };
}

double log_sum_exp(const Numbers& x) {
  return std::log(total([](double a, double) { return std::exp(a); })(x, x)[0]);
}

Numbers scaled_by_dot(const Numbers& a, const Numbers& b) {
  const double dot = total(std::multiplies())(a, b)[0];
  return each([&](double x, double) { return x * dot; })(a, b);
}

const Op users_op = elementwise({
    .name = "swish_product",
    .value = [](auto a, auto b) { return a * sigmoid(b); },
    .gradient = [](auto, auto b, auto y, auto dy) { return Values{dy * sigmoid(b), dy * y * (1 - sigmoid(b))}; },
});

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are whole expressions
#define BUILD(expression) []([[maybe_unused]] const Value& a, [[maybe_unused]] const Value& b) { return expression; }
#define SCALAR(expression) []([[maybe_unused]] double a, [[maybe_unused]] double b) -> double { return expression; }
#define ELEMENTWISE(ours, theirs) #ours, BUILD(ours), each(SCALAR(theirs))
// NOLINTEND(bugprone-macro-parentheses)

const std::vector<Case>& cases() {
  static const std::vector<Case> table{
      {ELEMENTWISE(a + b, a + b)},
      {ELEMENTWISE(a - b, a - b)},
      {ELEMENTWISE(a * b, a * b)},
      {ELEMENTWISE(a / b, a / b), 0.5},
      {ELEMENTWISE(-a, -a)},
      {ELEMENTWISE(a * (a < b), a < b ? a : 0)},
      {ELEMENTWISE(a * (a >= b), a >= b ? a : 0)},
      {ELEMENTWISE(b * (a == a) + (a == b), b)},
      {ELEMENTWISE(where(a > 0, b, a), a > 0 ? b : a)},
      {ELEMENTWISE(min(a, b), std::fmin(a, b))},
      {ELEMENTWISE(max(a, b), std::fmax(a, b))},
      {ELEMENTWISE(abs(a), std::fabs(a))},
      {ELEMENTWISE(square(a), a * a)},
      {ELEMENTWISE(sqrt(a), std::sqrt(a)), 0.5},
      {ELEMENTWISE(pow(a, b), std::pow(a, b)), 0.5},
      {ELEMENTWISE(pow(a, 5), std::pow(a, 5))},
      {ELEMENTWISE(pow(a, -2), std::pow(a, -2)), 0.5},
      {ELEMENTWISE(exp(a), std::exp(a))},
      {ELEMENTWISE(log(a), std::log(a)), 0.5},
      {ELEMENTWISE(log1p(a), std::log1p(a)), -0.5},
      {ELEMENTWISE(tanh(a), std::tanh(a))},
      {ELEMENTWISE(sin(a), std::sin(a))},
      {ELEMENTWISE(cos(a), std::cos(a))},
      {ELEMENTWISE(atan(a), std::atan(a))},
      {ELEMENTWISE(sigmoid(a), 0.5 + 0.5 * std::tanh(a / 2))},
      {ELEMENTWISE(silu(a), a / (1 + std::exp(-a)))},
      {ELEMENTWISE(relu(a), std::fmax(a, 0))},
      {ELEMENTWISE(softplus(a), std::log(1 + std::exp(a)))},
      {ELEMENTWISE(users_op(a, b), a / (1 + std::exp(-b)))},
      {"sum", BUILD(sum(a)), total(SCALAR(a))},
      {"mean", BUILD(mean(a)), total(SCALAR(a), true)},
      {"sse", BUILD(sse(a, b)), total(SCALAR(std::pow(a - b, 2)))},
      {"mse", BUILD(mse(a, b)), total(SCALAR(std::pow(a - b, 2)), true)},
      {"mae", BUILD(mae(a, b)), total(SCALAR(std::fabs(a - b)), true)},
      {"huber", BUILD(huber(a, b)),
       total(SCALAR(std::fabs(a - b) < 1 ? std::pow(a - b, 2) / 2 : std::fabs(a - b) - 0.5), true)},
      {"norm", BUILD(norm(a)), [](auto a, auto) { return Numbers{std::sqrt(total(std::multiplies())(a, a)[0])}; }},
      {"softmax", BUILD(softmax(a)),
       [](auto a, auto b) { return each([&](double x, double) { return std::exp(x - log_sum_exp(a)); })(a, b); }},
      {"cross_entropy", BUILD(cross_entropy(concat({a, a}), concat({b, b}))),
       [](auto a, auto b) {
         return total([&](double x, double p) { return 2 * p * (log_sum_exp(a) + std::numbers::ln2 - x); })(a, b);
       }},
      {"matrix times vector", BUILD(matmul(outer(a, a), b)), scaled_by_dot},
      {"vector times matrix", BUILD(matmul(a, outer(b, a))), scaled_by_dot},
      {"slice of concat", BUILD(slice(concat({a, b}), 1, a.width() + 1)),
       [](Numbers a, const Numbers& b) {
         a.erase(a.begin());
         a.push_back(b[0]);
         return a;
       }},
  };
  return table;
}

/// An op applied to operands that are each the sum of an input and a weight, so that it has both kinds of gradient.
struct Applied {
  Applied(const Case& op, Graph& graph, std::size_t width, std::size_t rows) {
    Random random(width);
    const auto operand = [&](const std::string& name) {
      data.inputs[name] = random_numbers(random, rows * width, op.lowest, 2);
      return graph.input(name, width) + graph.parameter(op.name + name, width, 0.0);
    };
    const Value a = operand(op.name + "a");
    y = op.build(a, operand(op.name + "b"));
    loss = sum(y * graph.constant(random_numbers(random, y.width())));
  }

  Data data;
  Value y;
  Value loss;
};

void check_compiled_ops(std::size_t width, std::size_t rows, std::size_t lanes) {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    Graph graph({.precision = precision});
    Data data;
    Values results;
    for (const Case& op : cases()) {
      Applied applied(op, graph, width, rows);
      data.inputs.merge(applied.data.inputs);
      results.push_back(applied.y.named(op.name));
      for (const auto& [name, gradient] : differentiate(applied.loss)) results.push_back(gradient.named(name));
    }
    const auto expected = evaluate(results, data, interpreted);
    const auto found = evaluate(results, data, {.lanes = lanes, .poison_buffers = true});
    for (std::size_t i = 0; i < results.size(); ++i) {
      INFO(results[i].name() << " at width " << width << " in " << to_string(precision));
      CHECK(difference(found[i], expected[i]) < (precision == Precision::float32 ? 5e-5 : 1e-13));
    }
  }
}

}  // namespace

TEST_CASE("the table covers every built-in op that has a value of its own") {
  std::set<std::string> covered{"step", "prev", "stop_gradient", "distal", "copy"};  // tested with time and autodiff
  for (const Case& op : cases()) {
    Graph graph;
    for (const Value& node : evaluation_order({Applied(op, graph, 3, 1).y})) covered.insert(node.op()->name);
  }
  for (const Op& op : builtin_ops()) CHECK_MESSAGE(covered.contains(op->name), op->name);
}

TEST_CASE("each op agrees with an independent formula") {
  for (const Case& op : cases()) {
    INFO(op.name);
    Graph graph(float64);
    const Applied applied(op, graph, 5, 1);
    const auto& inputs = applied.data.inputs;
    check_value(applied.y, applied.data, op.formula(inputs.at(op.name + "a"), inputs.at(op.name + "b")), 1e-14);
  }
}

TEST_CASE("each op's first and second derivatives agree with finite differences") {
  for (const Case& op : cases()) {
    INFO(op.name);
    Graph graph(float64);
    const auto [data, y, loss] = Applied(op, graph, 3, 2);
    for (const auto& [name, gradient] : differentiate(loss)) {
      CHECK(finite_difference_error(loss, gradient, name, data) < 1e-7);
      const Value steepness = sum(sin(gradient));
      for (const auto& [other, second] : differentiate(steepness)) {
        CHECK(finite_difference_error(steepness, second, other, data) < 1e-5);
      }
    }
  }
}

TEST_CASE("compiled ops and their gradients agree with the interpreter at widths of 1 and 7") {
  check_compiled_ops(1, 19, 0);
  check_compiled_ops(7, 1, 4);
}

TEST_CASE("compiled ops and their gradients agree with the interpreter at a width of 9") {
  check_compiled_ops(9, 5, 8);
}

TEST_CASE("compiled ops and their gradients agree with the interpreter at a width of 17") {
  check_compiled_ops(17, 2, 16);
}

TEST_CASE("compiled ops and their gradients agree with the interpreter at a width of 61") {
  check_compiled_ops(61, 1, 0);
}

}  // namespace weft::test
