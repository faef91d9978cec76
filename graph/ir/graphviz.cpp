#include "weft/graph/ir/graphviz.hpp"

#include <sstream>

#include <boost/graph/filtered_graph.hpp>
#include <boost/graph/graphviz.hpp>
#include <fmt/core.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/core_ops.hpp"
#include "weft/graph/ir/storage.hpp"
#include "weft/graph/ir/walk.hpp"

namespace weft {
namespace {

/// Boost escapes quotes alone, which would let a backslash in a name end the string.
std::string escaped(const std::string& text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return result;
}

std::string node_style(const Value& node, const std::string& output_labels) {
  throw_if_cancelled();
  const std::string name = escaped(node.name());
  std::string text = (name.empty() ? "" : name + "\\n") + escaped(node.op()->name);
  std::string style = "shape=ellipse";
  const auto box = [](const char* colour) { return fmt::format(R"(shape=box, style=filled, fillcolor="{}")", colour); };
  if (node.op() == input_op) {
    text = name;
    style = box("#d5e8d4");
  } else if (node.op() == variable_op) {
    const bool frozen = variable_of(node).role == Variable::Role::frozen;
    text = frozen ? name + "\\nfrozen" : name;
    style = box(frozen ? "#bcd9f5" : "#ffe6b3");
  } else if (node.op()->kind == Kind::plant) {
    style = box("#e1d5e7");
  } else if (const auto number = uniform_constant(node)) {
    text = fmt::format("{:g}", *number);
    style = "shape=plaintext";
  }
  if (node.width() > 1) text += " " + to_string(node.shape());
  return fmt::format(R"([label="{}{}", {}{}])", output_labels, text, style,
                     output_labels.empty() ? "" : ", peripheries=2");
}

std::string edge_style(const Edge& edge) {
  if (edge.delay == 0) return {};
  return fmt::format(R"([label="t{:+}", style=dashed, color="#c0392b", fontcolor="#c0392b", constraint=false])",
                     -edge.delay);
}

}  // namespace

std::string to_graphviz(const std::vector<Labelled>& outputs) {
  Values roots;
  std::map<NodeId, std::string> labels;
  for (const auto& [label, value] : outputs) {
    roots.push_back(value);
    labels[value.id()] += escaped(label) + "\\n";
  }
  const Graph graph = roots.at(0).graph();
  const Dataflow& flow = graph.storage().flow;
  const std::vector<bool> shown = upstream(graph, roots);
  const std::function<bool(NodeId)> is_shown = [&](NodeId id) { return shown[id]; };

  std::ostringstream text;
  text.imbue(std::locale::classic());
  boost::write_graphviz(
      text, boost::filtered_graph(flow, boost::keep_all(), is_shown),
      [&](std::ostream& out, NodeId id) { out << node_style(graph.node(id), labels.contains(id) ? labels[id] : ""); },
      [&](std::ostream& out, Dataflow::edge_descriptor edge) { out << edge_style(flow[edge]); },
      [](std::ostream& out) { out << "node [fontname=Helvetica, fontsize=11];\nedge [fontname=Helvetica];\n"; });
  return text.str();
}

}  // namespace weft
