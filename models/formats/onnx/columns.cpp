#include "weft/models/formats/onnx/columns.hpp"

#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace weft::onnx {
namespace {

using Json = nlohmann::json;
using Labels = std::map<std::string, Names>;

constexpr const char* labels_key = "weft.labels";
constexpr const char* records_key = "weft.records";
std::string columns_key(const std::string& port) { return "weft.columns." + port; }

template <class Entry>
Entry read(const Document& document, const std::string& key) try {
  const auto found = document.metadata.find(key);
  return found == document.metadata.end() ? Entry() : Json::parse(found->second).get<Entry>();
} catch (const Json::exception&) {
  throw Error(fmt::format("its metadata '{}' is damaged", key));
}

}  // namespace

void describe_columns(const Model& model, const RowFunction& function, Document& document) {
  Labels labels;
  for (const Group& group : model.groups) {
    for (const Feature& feature : group.features) {
      if (!feature.labels.empty()) labels[feature.name] = feature.labels;
    }
  }
  document.metadata[columns_key(input_name)] = Json(function.inputs).dump();
  document.metadata[columns_key(output_name)] = Json(function.outputs).dump();
  if (!labels.empty()) document.metadata[labels_key] = Json(labels).dump();
  if (!model.sequence.column.empty()) document.metadata[records_key] = Json(model.sequence.column).dump();
}

bool describes_columns(const Document& document) { return document.metadata.contains(columns_key(output_name)); }

Group group_for(const Document& document, const std::string& port, const std::string& group, std::size_t width) {
  auto names = read<Names>(document, columns_key(port));
  // The brackets keep these apart from a table's own names, which `as_net` then matches by position.
  if (names.empty()) {
    for (std::size_t n = 0; n < width; ++n) names.push_back(fmt::format("{}[{}]", group, n));
  }

  std::map<std::string, Feature> by_first_element;
  for (const auto& [column, labels] : read<Labels>(document, labels_key)) {
    if (!labels.empty()) by_first_element[column + "=" + labels[0]] = {.name = column, .labels = labels};
  }
  Group result{group};
  for (std::size_t n = 0; n < names.size(); n += result.features.back().width()) {
    const auto text = by_first_element.find(names[n]);
    Feature& feature = result.features.emplace_back(text == by_first_element.end() ? Feature{names[n]} : text->second);
    // The training range is unknown, so no value counts as outside it.
    feature.least = std::numeric_limits<double>::lowest();
    feature.greatest = std::numeric_limits<double>::max();
  }
  if (result.width() != width) {
    throw Error(fmt::format("its metadata names {} columns of '{}', which has {}", result.width(), port, width));
  }
  return result;
}

Sequence sequence_of(const Document& document) { return read<std::string>(document, records_key); }

}  // namespace weft::onnx
