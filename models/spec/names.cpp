#include "weft/models/spec/names.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/ops/vectors.hpp"

namespace weft {
namespace {

using Part = Expression::Part;

template <class Map>
void append_keys(const Map& map, std::vector<std::string>& keys) {
  for (const auto& [key, value] : map) keys.push_back(key);
}

/// A stand-in for a part that failed: as wide as the slice that it asks for, or else as its widest argument.
Value guess(const Part& part, const std::vector<Term>& earlier, Graph& graph) {
  double width = 1;
  std::vector<double> bounds;
  for (const auto& [position, keyword] : part.arguments) {
    if (const auto* number = std::get_if<double>(&earlier[position])) bounds.push_back(*number);
    const auto* value = std::get_if<Value>(&earlier[position]);
    if (value != nullptr && !part.text.starts_with('[')) width = std::max(width, static_cast<double>(value->width()));
  }
  if (part.text == "[:]" && bounds.size() == 2 && bounds[1] - bounds[0] > 1) width = bounds[1] - bounds[0];
  const Shape shape(static_cast<std::size_t>(std::min(width, double{limits::elements})));
  return graph.constant({0}, {shape, Axes::data, graph.options().precision});
}

}  // namespace

Expression expression_of(const ExpressionSpec& expression) {
  if (!expression.number) return Expression::parse(expression.text, expression.place);
  return {{{.kind = Part::Kind::number, .place = expression.place, .number = *expression.number}}};
}

void require_name(const Text& name) {
  if (is_name(name.text)) return;
  throw Error(fmt::format("'{}' cannot be a name", name.text), name.place, "use letters, digits and _");
}

Names::Names(const Entries<ExpressionSpec>& constants) {
  for (const auto& [name, expression] : constants) {
    require_name(name);
    constants_.emplace(name.text, expression);
  }
}

template <class Action>
auto Names::without_cycles(const std::string& name, Action action) {
  if (const auto first = std::ranges::find(open_, name); first != open_.end()) {
    throw Error(fmt::format("'{0}' depends on itself: {1} -> {0}", name, fmt::join(first, open_.end(), " -> ")));
  }
  if (open_.size() == limits::nesting) throw Error(fmt::format("this is nested more than {} deep", limits::nesting));
  open_.push_back(name);
  const std::unique_ptr<Names, void (*)(Names*)> close(this, [](Names* names) { names->open_.pop_back(); });
  return action();
}

void Names::add_group(const std::string& name, const std::vector<std::string>& patterns,
                      const std::optional<Scale>& scale) {
  if (constants_.contains(name)) throw Error(fmt::format("'{}' is also a name under [let]", name));
  groups_[name] = learner_->columns(name, patterns, scale);
}

bool Names::is_column(const std::string& name) const {
  return learner_ != nullptr && (groups_.contains(name) || learner_->table().has(name));
}

std::vector<std::string> Names::column_names() const {
  std::vector<std::string> known;
  append_keys(groups_, known);
  if (learner_ != nullptr) std::ranges::copy(learner_->table().names(), std::back_inserter(known));
  return known;
}

Group Names::group(const Text& name) {
  if (!is_column(name.text))
    throw Error(fmt::format("unknown group or column '{}'", name.text), name.place, suggest(name.text, column_names()));
  if (!groups_.contains(name.text)) blame(name.place, [&] { add_group(name.text, {name.text}, {}); });
  return learner_->model().group(name.text);
}

std::string column_named(const Text& name, const Table& table) {
  return blame(name.place, [&] { return table.column(name.text).name(); });
}

void Names::add_net(const Text& name, Net net) {
  require_name(name);
  if (is_function(name.text) || !nets_.emplace(name.text, std::move(net)).second) {
    throw Error(fmt::format("'{}' is already the name of a function, net or plant", name.text), name.place);
  }
}

Net& Names::net(const Text& name) {
  if (const auto found = nets_.find(name.text); found != nets_.end()) return found->second;
  std::vector<std::string> known = function_names();
  append_keys(nets_, known);
  throw Error(fmt::format("unknown function or net '{}'", name.text), name.place, suggest(name.text, known));
}

Term Names::look_up(const Part& part, Graph& graph, const Local& local) {
  const std::string& name = part.text;
  if (std::optional<Term> term = local.find ? local.find(part) : std::nullopt) return *term;
  if (part.kind == Part::Kind::word) return group(name);
  if (const auto found = constants_.find(name); found != constants_.end()) {
    ExpressionSpec& constant = found->second;
    return constant.number.emplace(without_cycles(name, [&] { return number(constant); }));
  }
  if (name == "pi" && !groups_.contains(name)) return std::numbers::pi;
  if (is_column(name)) {
    const Group columns = group(name);
    return graph == learner_->graph() ? groups_.at(name) : scaled_input(columns, graph);
  }
  std::vector<std::string> known = local.names;
  append_keys(constants_, known);
  std::ranges::copy(column_names(), std::back_inserter(known));
  const auto holds_it = [&](const std::string& column) {
    return !is_name(column) && column.find(name) != std::string::npos;
  };
  if (const auto column = std::ranges::find_if(known, holds_it); column != known.end()) {
    throw Error(fmt::format("unknown name '{}'", name), {},
                fmt::format("to use column '{}', name it under [columns]", *column));
  }
  throw Error(fmt::format("unknown name '{}'", name), {},
              nets_.contains(name) ? fmt::format("a net is called, as in {}(x)", name) : suggest(name, known));
}

Value Names::call_net(const Part& call, const std::vector<Term>& arguments, Graph& graph) {
  const Net called = net(call.text);
  const auto has_keyword = [](const Part::Argument& argument) { return !argument.keyword.empty(); };
  if (arguments.empty() || std::ranges::any_of(call.arguments, has_keyword)) {
    throw Error(fmt::format("'{}' takes one or more values, without names", call.text));
  }
  // Nets that each call the next twice would make a graph that doubles with every line.
  if (++calls_made_ > limits::net_calls)
    throw Error(fmt::format("a model file can call its nets at most {} times", limits::net_calls));
  std::vector<Arg> parts;
  for (const Term& argument : arguments) parts.emplace_back(as_value(argument, graph));
  const Value x = parts.size() == 1 ? parts[0] : concat(parts);
  Value y = without_cycles(call.text, [&] { return called(x); });
  if (learner_ != nullptr && graph == learner_->graph()) net_calls_.push_back({call.text, x, y.width()});
  return y;
}

bool Names::has_mapped(const std::string& net, const std::string& group, std::size_t width) const {
  return std::ranges::any_of(net_calls_, [&](const NetCall& call) {
    return call.net == net && call.x.is(groups_.at(group)) && call.width == width;
  });
}

Term Names::evaluate_part(const Expression& expression, const Part& part, const std::vector<Term>& earlier,
                          Graph& graph, const Local& local) {
  if (part.kind == Part::Kind::number) return part.number;
  if (part.kind != Part::Kind::call) return look_up(part, graph, local);

  std::vector<Term> arguments;
  for (const Part::Argument& argument : part.arguments) arguments.push_back(earlier[argument.part]);
  if (!is_function(part.text)) return call_net(part, arguments, graph);
  std::string weights = local.equation;
  const bool names_itself = part.text == "param" && &part == &expression.parts.back();
  if (!weights.empty() && !names_itself)
    weights += "." + part.text + (part.ordinal > 1 ? std::to_string(part.ordinal) : "");
  return call_function(part, arguments, graph, weights);
}

Term Names::evaluate(const Expression& expression, Graph graph, const Local& local) {
  std::vector<Term> terms;
  for (const Part& part : expression.parts) {
    try {
      graph.set_place(part.place);
      terms.push_back(evaluate_part(expression, part, terms, graph, local));
      graph.set_place(part.place);
    } catch (const Error& error) {
      if (!local.lenient || part.kind != Part::Kind::call) throw error.at(part.place);
      terms.emplace_back(guess(part, terms, graph));
    }
  }
  return terms.back();
}

Value Names::value(const ExpressionSpec& expression) {
  Graph graph = learner_->graph();
  return as_value(evaluate(expression_of(expression), graph, {}), graph);
}

double Names::number(const ExpressionSpec& expression) {
  const Term term = evaluate(expression_of(expression), Graph(), {});
  const auto* result = std::get_if<double>(&term);
  if (result == nullptr || !std::isfinite(*result)) {
    throw Error(fmt::format("'{}' must be a finite constant", expression.key), expression.place);
  }
  return *result;
}

std::vector<double> Names::numbers(const ExpressionSpecs& expressions) {
  std::vector<double> values;
  for (const ExpressionSpec& expression : expressions) values.push_back(number(expression));
  return values;
}

std::size_t Names::count(const ExpressionSpec& expression, std::size_t least) {
  return blame(expression.place, [&] { return as_count(number(expression), least, "'" + expression.key + "'"); });
}

}  // namespace weft
