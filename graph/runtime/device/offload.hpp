#pragma once

#include "weft/graph/runtime/device/device.hpp"
#include "weft/graph/runtime/executor.hpp"

namespace weft::device {

struct OffloadOptions {
  std::optional<Mapping> mapping;  // by default, that of `choose_mapping`
  /// Blocks whose arenas would together take more than this run in several launches.
  Count arenas_bytes = Count{2} << 30;
};

/// An executor for a completed program, whose variables stay on `device`. The device must outlive it.
std::unique_ptr<Executor> make_offload(const Program& program, const Plan& plan, Device& device,
                                       const OffloadOptions& options = {});

}  // namespace weft::device
