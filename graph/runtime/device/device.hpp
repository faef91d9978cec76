#pragma once

#include <functional>
#include <memory>
#include <span>

#include "weft/graph/runtime/device/kernel.hpp"

namespace weft::device {

/// Memory of a device. The host may do arithmetic on its addresses, but never follow them.
using Allocation = std::shared_ptr<std::byte>;

/// What all threads of a launch are given: the first parameters of `GpuFunction`.
struct Arguments {
  std::byte* state = nullptr;
  std::byte* arenas = nullptr;
  std::byte* inputs = nullptr;
  std::byte* outputs = nullptr;
  std::byte* rows = nullptr;
  std::byte* starts = nullptr;
  Count records = 0;
  Count first_block = 0;
};

/// Starts a kernel, and may return before it has finished.
using Launch = std::function<void(Count blocks, Arguments arguments)>;

/// A GPU. Copies and launches take effect in the order of their calls, which any thread may make.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// The most that a block can have.
  [[nodiscard]] virtual Count shared_bytes() const = 0;
  virtual Allocation allocate(Count bytes) = 0;
  virtual void upload(std::span<const std::byte> from, std::byte* to) = 0;
  virtual void download(const std::byte* from, std::span<std::byte> to) = 0;
  virtual Launch load(const Kernel& kernel) = 0;
};

/// What `Backend::cuda` runs on: by default `cuda_device`. Throws `Error` if there is none.
Device& current_device();

/// While it lives, `device` is the current one on every thread.
class UsingDevice {
 public:
  explicit UsingDevice(Device& device);
  UsingDevice(const UsingDevice&) = delete;
  UsingDevice& operator=(const UsingDevice&) = delete;
  ~UsingDevice();

 private:
  Device* previous_;
};

}  // namespace weft::device
