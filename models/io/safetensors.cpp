#include "weft/models/io/safetensors.hpp"

#include <bit>
#include <cstring>

#include <boost/crc.hpp>
#include <fmt/core.h>

#include "weft/models/io/json.hpp"

namespace weft::storage {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* metadata_key = "__metadata__";
constexpr const char* checksum_key = "weft.checksum";

std::string checksum(const Safetensors& file, const std::string& key) {
  boost::crc_32_type crc;
  const std::string& text = file.metadata.at(key);
  crc.process_bytes(text.data(), text.size());
  for (const auto& [name, tensor] : file.tensors)
    crc.process_bytes(tensor.values.data(), tensor.values.size() * sizeof(double));
  return fmt::format("{:08x}", crc.checksum());
}

template <class T>
void append(std::string& bytes, T number) {
  bytes.append(std::bit_cast<std::array<char, sizeof(T)>>(number).data(), sizeof(T));
}

template <class T>
T number_at(std::string_view bytes, std::size_t index) {
  T number;
  std::memcpy(&number, &bytes[index * sizeof(T)], sizeof(T));
  return number;
}

Tensor decode_tensor(const std::string& name, const Json& entry, std::string_view data) {
  if (entry.at("dtype") != "F32" && entry.at("dtype") != "F64")
    throw Error(fmt::format("'{}' is not F32 or F64", name));
  const bool single = entry.at("dtype") == "F32";
  const std::size_t begin = to_count(entry.at("data_offsets").at(0));
  const std::size_t end = to_count(entry.at("data_offsets").at(1));
  if (begin > end || end > data.size()) throw Error(fmt::format("it is cut short, within '{}'", name));

  Tensor tensor{single ? Precision::float32 : Precision::float64};
  double bytes = single ? sizeof(float) : sizeof(double);
  for (const Json& extent : entry.at("shape"))
    bytes *= static_cast<double>(tensor.shape.emplace_back(to_count(extent)));
  if (bytes != static_cast<double>(end - begin))
    throw Error(fmt::format("the shape of '{}' does not fit its size", name));
  data = data.substr(begin, end - begin);
  tensor.values.resize(data.size() / (single ? sizeof(float) : sizeof(double)));
  for (std::size_t n = 0; n < tensor.values.size(); ++n) {
    tensor.values[n] = single ? number_at<float>(data, n) : number_at<double>(data, n);
  }
  return tensor;
}

}  // namespace

std::string Safetensors::encode() const {
  Json header{{metadata_key, metadata}};
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const bool single = tensor.precision == Precision::float32;
    const std::size_t begin = data.size();
    for (const double value : tensor.values) single ? append(data, static_cast<float>(value)) : append(data, value);
    header[name] = {{"dtype", single ? "F32" : "F64"}, {"shape", tensor.shape}, {"data_offsets", {begin, data.size()}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  std::string bytes;
  append<std::uint64_t>(bytes, text.size());
  return bytes + text + data;
}

void Safetensors::seal(const std::string& key) { metadata[checksum_key] = checksum(*this, key); }

void Safetensors::verify(const std::string& key) const {
  const auto found = metadata.find(checksum_key);
  if (found == metadata.end() || found->second != checksum(*this, key))
    throw Error("it has been changed since it was saved");
}

Safetensors Safetensors::decode(std::string_view bytes) try {
  constexpr std::size_t prefix = sizeof(std::uint64_t);
  if (bytes.size() <= prefix || bytes[prefix] != '{') throw Error("it is not a .weft file");
  const auto length = number_at<std::uint64_t>(bytes, 0);
  if (length > bytes.size() - prefix) throw Error("it is cut short, within its header");
  const std::string_view data = bytes.substr(prefix + length);

  Safetensors file;
  std::size_t claimed = 0;
  const Json header = parse(bytes.substr(prefix, length));
  for (const auto& [name, entry] : header.items()) {
    if (name == metadata_key) {
      entry.get_to(file.metadata);
      continue;
    }
    const Tensor& tensor = file.tensors[name] = decode_tensor(name, entry, data);
    claimed += tensor.values.size() * sizeof(float);
    if (claimed > data.size()) throw Error(fmt::format("'{}' shares its bytes with another tensor", name));
  }
  return file;
} catch (const Json::exception& error) {
  throw Error(fmt::format("its header is damaged ({})", error.what()));
}

}  // namespace weft::storage
