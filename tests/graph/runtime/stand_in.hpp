#pragma once

#include "weft/graph/runtime/device/device.hpp"

namespace weft::test {

/// A device that runs a GPU's kernels on the CPU. The threads of a block take turns, each going on to the next barrier,
/// and all memory starts as NaN. So a missing barrier, or a read of what was never written, changes the result.
class StandIn : public device::Device {
 public:
  explicit StandIn(device::Count shared_bytes = 48 << 10) : shared_bytes_(shared_bytes) {}

  [[nodiscard]] device::Count shared_bytes() const override { return shared_bytes_; }
  device::Allocation allocate(device::Count bytes) override;
  void upload(std::span<const std::byte> from, std::byte* to) override;
  void download(const std::byte* from, std::span<std::byte> to) override;
  device::Launch load(const device::Kernel& kernel) override;

 private:
  device::Count shared_bytes_;
};

}  // namespace weft::test
