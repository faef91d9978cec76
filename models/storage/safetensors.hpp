#pragma once

// The safetensors layout: the length of a JSON header in 8 bytes, the header, then the tensors' bytes.

#include <map>
#include <string>
#include <vector>

#include "weft/graph/type.hpp"

namespace weft::storage {

struct Tensor {
  Precision precision;
  std::vector<std::size_t> shape;
  std::vector<double> values;
};

struct Safetensors {
  static Safetensors decode(std::string_view bytes);
  [[nodiscard]] std::string encode() const;

  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

}  // namespace weft::storage
