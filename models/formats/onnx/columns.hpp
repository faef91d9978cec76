#pragma once

#include "weft/models/core/predict.hpp"
#include "weft/models/formats/onnx/document.hpp"

// ONNX has no names for the columns of a tensor, so they travel in the metadata.
namespace weft::onnx {

inline constexpr const char* input_name = "input";
inline constexpr const char* output_name = "output";

/// Notes the columns of `function`, and how `model` reads text and tells records apart.
void describe_columns(const Model& model, const RowFunction& function, Document& document);

/// Whether the file is one of Weft's own.
bool describes_columns(const Document& document);

/// The `width` columns of the tensor `port`, unscaled: those that the metadata gives, or else "GROUP[0]" and so on.
Group group_for(const Document& document, const std::string& port, const std::string& group, std::size_t width);

/// How a table's rows form the records of a model that depends on time.
Sequence sequence_of(const Document& document);

}  // namespace weft::onnx
