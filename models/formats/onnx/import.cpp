// From a file to a model: which axes are rows, and which tensors are groups of columns.

#include "weft/models/formats/onnx/import.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/core.h>

#include "weft/models/formats/onnx/columns.hpp"
#include "weft/models/formats/onnx/importer.hpp"
#include "weft/models/formats/onnx/onnx.hpp"
#include "weft/models/formats/onnx/statistics.hpp"
#include "weft/models/io/files.hpp"
#include "weft/ops/ops.hpp"

namespace weft::onnx {
namespace {

/// That of the weights or, if there are none, of the input.
Precision main_precision(const Body& body) {
  for (const auto& [name, array] : body.initializers) {
    if (is_float(array.element)) return precision_of(array.element);
  }
  return precision_of(body.inputs[0].element);
}

/// The first `row_axes` axes run over rows, short of the last, and as far as any that has no fixed size.
Layout input_layout(const Port& input, std::size_t row_axes) {
  Layout layout;
  for (const auto& [size, name] : input.dimensions) {
    const std::size_t index = layout.size();
    if (size < 0 && index >= free_sizes.size()) {
      throw Error(fmt::format("axis {} of the input '{}' needs a fixed size", index, input.name));
    }
    Axis& axis = layout.emplace_back(Axis{size < 0 ? free_sizes[index] : size});
    // Along an axis of size 1 there is nothing to keep apart.
    const bool may_be_rows = index < row_axes && index + 1 < input.dimensions.size() && size > 1;
    if (size < 0 || may_be_rows) axis.rows = {{index, axis.size}};
  }
  return layout;
}

Group& add_group(Model& model, const Document& document, const Port& port, const char* stem, std::size_t width) {
  constexpr std::size_t most_columns = 100'000;
  std::size_t columns = width;
  for (const Group& group : model.groups) columns += group.features.size();
  if (columns > most_columns)
    throw Error(fmt::format("its inputs and outputs have more than {} columns", most_columns));

  // Some exporters number their tensors, and a number is no name for a group.
  const bool is_readable = is_plain(port.name) && port.name.find_first_not_of("0123456789") == 0;
  std::string name = is_readable ? port.name : stem;
  while (std::ranges::count(model.groups, name, &Group::name) != 0) name += std::to_string(model.groups.size());
  return model.groups.emplace_back(group_for(document, port.name, name, width));
}

/// The outputs, and what they are copies of, short of any that another node reads.
std::set<std::string> results_of(const Body& body) {
  std::set<std::string> results;
  std::set<std::string> read;
  for (const Port& output : body.outputs) results.insert(output.name);
  for (const Node& node : body.nodes | std::views::reverse) {
    const bool passes_on = (node.op == "Identity" || node.op == "Cast") && node.outputs.size() == 1 &&
                           results.contains(node.outputs[0]) && !read.contains(node.outputs[0]);
    (passes_on ? results : read).insert(node.inputs.begin(), node.inputs.end());
  }
  std::erase_if(results, [&](const std::string& name) { return read.contains(name); });
  return results;
}

/// Where an Imputer fills in the NaN of an input, that is what a missing cell stands for.
void fill_as_imputed(const Body& body, const Port& input, Group& group) {
  for (const Node& node : body.nodes) {
    if (node.op != "ai.onnx.ml.Imputer" || node.inputs != Names{input.name}) continue;
    const auto marker = node.attributes.find("replaced_value_float");
    if (marker == node.attributes.end() || !std::isnan(std::get<double>(marker->second))) continue;
    const auto& fillings = std::get<std::vector<double>>(node.attributes.at("imputed_value_floats"));
    for (std::size_t n = 0; n < group.features.size(); ++n) {
      group.features[n].fills_missing = true;
      group.features[n].median = fillings[n % fillings.size()];
    }
  }
}

/// Text becomes a column of labels, and a map a column for each of its keys.
void add_prediction(Model& model, const Document& document, const Port& port, const Tensor& output, Value y) {
  Group& group = add_group(model, document, port, output_name, y.width());
  if (output.element == Element::text) {
    if (y.width() != 1) throw Error(fmt::format("the output '{}' holds several texts for a row", port.name));
    group.features = {{.name = group.name, .labels = *output.texts}};
    const Indices places = first_indices(output.texts->size());
    y = y ==
        model.graph.constant({places.begin(), places.end()}, {.shape = places.size(), .precision = Precision::float64});
  } else if (output.texts && output.texts->size() == group.features.size()) {
    for (std::size_t n = 0; n < group.features.size(); ++n)
      group.features[n].name = fmt::format("{}[{}]", group.name, (*output.texts)[n]);
  }
  model.predictions.push_back({group.name, y});
}

Model with_row_axes(const Document& document, std::size_t row_axes) {
  const Body& body = document.body;
  Model model{Graph({.precision = main_precision(body)})};
  Scope scope;
  for (const Port& input : body.inputs) {
    if (!is_float(input.element)) throw Error(fmt::format("the input '{}' must be FLOAT or DOUBLE", input.name));
    const Layout layout = input_layout(input, row_axes);
    const Group& group = add_group(model, document, input, input_name, width_of(layout));
    const Value x = model.graph.input(group.name, group.width(), Precision::float64);
    scope[input.name] = {layout, input.element, convert(x, precision_of(input.element))};
  }

  Importer importer{.graph = model.graph, .opset = document.opset, .final_tensors = results_of(body)};
  if (!describes_columns(document)) importer.statistics = find_statistics(body);
  const Tensors outputs = importer.run(body, scope);
  for (std::size_t n = 0; n < body.inputs.size(); ++n) fill_as_imputed(body, body.inputs[n], model.groups[n]);
  const Node naming{"output"};
  for (std::size_t n = 0; n < outputs.size(); ++n)
    add_prediction(model, document, body.outputs[n], outputs[n], Call(importer, naming, scope).value(outputs[n]));
  if (importer.time) model.sequence = sequence_of(document);
  return model;
}

}  // namespace

/// A file of fixed sizes does not say which axes are the batch and time. They are as many as the net keeps apart.
Model to_model(const Document& document) {
  constexpr std::size_t most_ports = 1000;
  for (const auto* ports : {&document.body.inputs, &document.body.outputs}) {
    if (ports->empty() || ports->size() > most_ports) {
      throw Error(fmt::format("a net needs from 1 to {} inputs, and as many outputs", most_ports));
    }
  }
  try {
    return with_row_axes(document, 2);
  } catch (const Error&) {
    for (const std::size_t row_axes : {1U, 0U}) {
      try {
        return with_row_axes(document, row_axes);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first reading is the one to explain
      }
    }
    throw;
  }
}

}  // namespace weft::onnx

namespace weft {

Model load_onnx(const std::filesystem::path& path) {
  const std::string bytes = read_bytes(path);
  try {
    return onnx::to_model(onnx::decode(bytes, path.parent_path()));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load '{}': {}", path.string(), error.message()));
  }
}

}  // namespace weft
