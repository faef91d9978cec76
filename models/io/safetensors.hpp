#pragma once

// The safetensors layout: the length of a JSON header in 8 bytes, the header, then the tensors' bytes.

#include <map>
#include <string>
#include <vector>

#include "weft/graph/ir/type.hpp"

namespace weft::storage {

struct Tensor {
  Precision precision;
  std::vector<std::size_t> shape;
  std::vector<double> values;
};

struct Safetensors {
  static Safetensors decode(std::string_view bytes);
  [[nodiscard]] std::string encode() const;
  /// Adds a checksum of the metadata under `key` and of all tensors; and refuses a file that does not match its own.
  void seal(const std::string& key);
  void verify(const std::string& key) const;

  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

}  // namespace weft::storage
