#include "weft/models/train/checkpoint.hpp"

#include <fmt/core.h>

#include "weft/models/io/files.hpp"
#include "weft/models/io/safetensors.hpp"

namespace weft {
namespace {

// A state fits only the code that wrote it.
constexpr const char* version_key = "weft.checkpoint";

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path path, bool resume, double seconds_apart)
    : path_(std::move(path)), apart_(seconds_apart) {
  if (!resume || !exists(path_)) return;
  try {
    storage::Safetensors file = storage::Safetensors::decode(read_bytes(path_));
    if (file.metadata[version_key] != WEFT_VERSION) throw Error("it is not a checkpoint of this version of Weft");
    file.verify(version_key);
    for (auto& [fingerprint, tensor] : file.tensors) loaded_[fingerprint] = std::move(tensor.values);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot resume from '{}': {}", path_.string(), error.message()));
  }
}

std::optional<std::vector<double>> Checkpoint::find(const std::string& fingerprint) {
  const std::lock_guard lock(mutex_);
  auto entry = loaded_.extract(fingerprint);
  if (entry.empty()) return std::nullopt;
  ++resumed_;
  return states_[fingerprint] = std::move(entry.mapped());
}

void Checkpoint::keep(const std::string& fingerprint, std::vector<double> state) {
  const std::lock_guard lock(mutex_);
  states_[fingerprint] = std::move(state);
  if (std::chrono::steady_clock::now() - written_at_ >= apart_) write();
}

void Checkpoint::save() {
  const std::lock_guard lock(mutex_);
  write();
}

void Checkpoint::write() {
  if (states_.empty()) return;
  storage::Safetensors file{.metadata = {{version_key, WEFT_VERSION}}};
  for (const auto* states : {&loaded_, &states_}) {
    for (const auto& [fingerprint, state] : *states)
      file.tensors[fingerprint] = {Precision::float64, {state.size()}, state};
  }
  file.seal(version_key);
  write_atomically(path_, file.encode());
  written_at_ = std::chrono::steady_clock::now();
}

bool Checkpoint::discard() {
  const std::lock_guard lock(mutex_);
  if (resumed_ == 0 && !loaded_.empty()) return false;
  std::filesystem::remove(path_);
  return true;
}

std::size_t Checkpoint::resumed() const {
  const std::lock_guard lock(mutex_);
  return resumed_;
}

}  // namespace weft
